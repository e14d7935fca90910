// What a loader must know of a target to link its objects in memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tenon/targets/target.h"

namespace tenon {

/// A symbol that may be out of reach gets a gateway beside the code: its address, and a jump there.
struct Relocator {
  struct Fixup {
    uint32_t type;
    std::byte* field;
    uintptr_t symbol;
    int64_t addend;
    const std::byte* gateway;  ///< Null unless needsGateway() said so.
  };

  unsigned gatewayBytes;  ///< Also its alignment.
  bool (*needsGateway)(uint32_t type, bool isDefined);
  void (*writeGateway)(std::byte* at, uintptr_t symbol);
  /// False for an unknown type, or a value that does not fit.
  bool (*apply)(const Fixup& fixup);
};

}  // namespace tenon
