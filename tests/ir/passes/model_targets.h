// Targets that differ only in their addressing modes.
#pragma once

#include "tenon/ir/lower/capabilities.h"

namespace tenon::test {

struct ModelTarget : Capabilities {
  ModelTarget(bool scalesIndex, bool addsOffset) {
    hasScaledIndex = scalesIndex;
    hasIndexWithOffset = addsOffset;
  }
  bool supports(const Instruction& /*instruction*/, Type /*operand*/,
                Features /*features*/) const override {
    return true;
  }
};

inline const ModelTarget kBaseOnly(false, false);
inline const ModelTarget kIndexOrOffset(true, false);
inline const ModelTarget kIndexAndOffset(true, true);

}  // namespace tenon::test
