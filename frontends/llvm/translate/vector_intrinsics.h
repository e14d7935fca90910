// The intrinsics that move lanes between vectors and memory, or among vectors.
#pragma once

#include "tenon/frontends/llvm/translate/translator.h"

namespace tenon::ll {

/// By its name without the types, such as `masked.load`; or null.
const VectorIntrinsic* vectorIntrinsicNamed(std::string_view name);
/// Nothing if the types are wrong.
std::optional<Operand> expandVectorIntrinsic(Translator& translator,
                                             const VectorIntrinsic& intrinsic,
                                             const CallSite& site);

}  // namespace tenon::ll
