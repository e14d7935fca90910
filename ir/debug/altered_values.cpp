#include "tenon/ir/debug/altered_values.h"

#include <ranges>

namespace tenon {
namespace {

/// The bits of its first operand that `user` needs, to give the `demanded` ones of its result.
/// Nothing if it is no computation that LLVM rewrites so.
std::optional<uint64_t> bitsDemandedBy(const Function& function, const Instruction& user,
                                       uint64_t demanded) {
  using enum Opcode;
  if (!user.type.isInteger() || user.type.bits() > 64) return {};
  const auto constant = [&](uint64_t otherwise) {
    const Instruction& second = function[user.operands[1]];
    return second.is(Constant) ? second.bits() : otherwise;
  };
  const uint64_t carried = lowMask(std::bit_width(demanded));
  switch (user.opcode) {
    case Add:
    case Sub: return carried;
    case Mul: return carried >> (std::countr_zero(constant(1)) % 64);
    case And: return demanded & constant(UINT64_MAX);
    case Or: return demanded & ~constant(0);
    case Shl: return constant(64) < 64 ? demanded >> constant(0) : carried;
    case LShr: return constant(64) < 64 ? demanded << constant(0) : UINT64_MAX;
    case SignExtend:
      return demanded > lowMask(function.typeOf(user.operands[0]).bits()) ? UINT64_MAX : demanded;
    case Xor:
    case Select:
    case ZeroExtend:
    case Truncate: return demanded;
    default: return {};
  }
}

/// LLVM may hand a binding on to a value of another width. A narrower one does not say what the
/// other bits are. Into a wider selection it then folds arithmetic, which may end as a constant.
bool hasSuspectWidth(const Function& function, const Binding& binding) {
  const BoundValue source = binding.source;
  if (!source.type.isInteger() || binding.isAddress || binding.fragment.bytes != 0) return false;
  const uint64_t bytes = function.module->descriptions.byteSizeOf(
      function.view.variables[binding.variable].entry, function.pointerType().bytes());
  if (bytes == 0 || bytes == source.type.bytes()) return false;
  const bool isComputed = source.is(BoundValue::Kind::Computed);
  if (bytes > source.type.bytes()) return isComputed && binding.steps.count == 0;
  if (isComputed) return function[function.resolve(source.value())].is(Opcode::Select);
  return source.is(BoundValue::Kind::Constant) && uint64_t(source.bits) > lowMask(8 * bytes) &&
         !fitsSigned(signExtend(source.bits, source.type.bits()), 8 * bytes);
}

}  // namespace

void forgetAlteredValues(Function& function, const FlowGraph& graph) {
  IdVector<Value, uint64_t> demanded(function.instructions.size());
  IdVector<Value, Flag> isAltered(function.instructions.size());
  for (const BlockId block : graph.order()) {
    for (Value phi = function.blocks[block].first; function[phi].is(Opcode::Phi);
         phi = function[phi].next) {
      for (const Value input : function.operands(phi))
        demanded[function.resolve(input)] = UINT64_MAX;
    }
  }
  for (const BlockId block : std::views::reverse(graph.order())) {
    for (Value value = function.blocks[block].last; value; value = function[value].previous) {
      const Instruction& user = function[value];
      const uint64_t all = lowMask(std::min(user.type.bits(), 64U));
      // One without uses has been folded into them, and so tells nothing.
      const uint64_t own = demanded[value] == 0 ? all : demanded[value] & all;
      const std::optional<uint64_t> passed = bitsDemandedBy(function, user, own);
      isAltered[value] = passed && own != all;
      const bool isShift = user.is(Opcode::Shl) || user.is(Opcode::LShr);
      const auto operands = function.operands(value);
      for (size_t i = 0; i < operands.size(); ++i) {
        const bool isWhole = isShift ? i == 1 : user.is(Opcode::Select) && i == 0;
        demanded[function.resolve(operands[i])] |=
            isWhole ? UINT64_MAX : passed.value_or(UINT64_MAX);
      }
    }
  }
  for (Binding& binding : function.view.bindings) {
    const bool isComputed = binding.source.is(BoundValue::Kind::Computed);
    if (binding.variable && (hasSuspectWidth(function, binding) ||
                             (isComputed && isAltered[function.resolve(binding.source.value())])))
      binding.source = {};
  }
}

}  // namespace tenon
