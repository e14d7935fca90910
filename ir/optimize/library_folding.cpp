// Calls to the C library, and questions about sizes, whose answers lie in constants.
#include <algorithm>
#include <optional>

#include "tenon/ir/analysis/calls.h"
#include "tenon/ir/optimize/insight.h"

namespace tenon {
namespace {

using enum Opcode;

/// The constant bytes from `address` on; nothing if there are none that the module can rely on.
std::optional<std::string> bytesAt(const Function& function, Value address,
                                   const ModuleFacts& facts) {
  constexpr uint64_t kLongest = 4096;
  const Instruction& start = function[address];
  const Data* data = start.is(Address) ? facts.constantAt(start.symbol()) : nullptr;
  if (data == nullptr || !data->addresses.empty() || data->size > kLongest || start.immediate < 0 ||
      uint64_t(start.immediate) > data->size)
    return {};
  std::string bytes(data->bytes.begin(), data->bytes.end());
  bytes.resize(data->size);
  return bytes.substr(start.immediate);
}

std::optional<std::string> stringAt(const Function& function, Value address,
                                    const ModuleFacts& facts) {
  const auto bytes = bytesAt(function, address, facts);
  if (!bytes || bytes->find('\0') == std::string::npos) return {};
  return bytes->substr(0, bytes->find('\0'));
}

/// `__memcpy_chk` and its like need not check a size that is unknown, or that is large enough.
Value dropCheck(Builder& builder, Opcode fill, std::span<const Value> arguments) {
  const Function& function = builder.function();
  const Instruction& count = function[arguments[2]];
  const Instruction& room = function[arguments[3]];
  if (!room.is(Constant) ||
      (room.signedValue() != -1 && (!count.is(Constant) || count.bits() > room.bits())))
    return {};
  const Value source =
      fill == MemSet ? builder.resize(arguments[1], kI8, Extension::Zero) : arguments[1];
  builder.fill(fill, arguments[0], source, arguments[2], {});
  return arguments[0];
}

}  // namespace

Value foldLibraryCall(Builder& builder, Value call, const ModuleFacts& facts) {
  Function& function = builder.function();
  const SymbolId callee = directCalleeOf(function, call);
  const Type type = function.typeOf(call), pointer = function.pointerType();
  if (!callee || !function.hasPromises || function.forbidsBuiltins || !type.isInteger() ||
      function.module->symbols[callee].isDefined)
    return {};
  const std::string_view name = function.module->symbols[callee].name;
  const auto operands = function.operands(call).subspan(1);
  const auto takes = [&](std::initializer_list<Type> types) {
    return std::ranges::equal(operands, types, {},
                              [&](Value each) { return function.typeOf(each); });
  };
  if (name == "strlen" && takes({pointer})) {
    const auto text = stringAt(function, operands[0], facts);
    return text ? function.constant(type, text->size()) : Value();
  }
  if (name == "strcmp" && takes({pointer, pointer})) {
    const auto first = stringAt(function, operands[0], facts),
               second = stringAt(function, operands[1], facts);
    if (!first || !second) return {};
    return function.signedConstant(type, std::clamp(first->compare(*second), -1, 1));
  }
  if ((name == "abs" || name == "labs" || name == "llabs") && takes({type}))
    return builder.unary(Abs, operands[0]);
  if (!name.starts_with("__mem") || type != pointer || operands.size() != 4) return {};
  const Opcode fill = name == "__memcpy_chk" ? MemCopy : name == "__memmove_chk" ? MemMove : MemSet;
  if (fill == MemSet ? name != "__memset_chk" || !takes({pointer, kI32, pointer, pointer})
                     : !takes({pointer, pointer, pointer, pointer}))
    return {};
  return dropCheck(builder, fill, operands);
}

Value foldObjectSize(Function& function, Value query, const ModuleFacts& facts) {
  if (Question(function[query].detail) == Question::IsConstant) return {};
  const Instruction& address = function[function[query].operands[0]];
  const Data* data = address.is(Address) ? facts.dataAt(address.symbol()) : nullptr;
  if (data == nullptr && !address.is(LocalAddress)) return {};
  const uint64_t size = data != nullptr ? data->size : function.locals[address.local()].bytes;
  const auto offset = static_cast<uint64_t>(address.immediate);
  return function.constant(function.typeOf(query), offset <= size ? size - offset : 0);
}

}  // namespace tenon
