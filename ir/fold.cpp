#include "tenon/ir/fold.h"

namespace tenon {

Value fold(Builder& /*builder*/, Instruction& /*instruction*/) { return {}; }

}  // namespace tenon
