// The C interface for building a function. It checks each number that it is given, which the
// Builder takes on trust, and leaves types to the verifier.
#include <fmt/core.h>

#include "tenon/driver/c/handles.h"
#include "tenon/ir/text/syntax.h"

// NOLINTBEGIN(readability-identifier-naming): these are C's names.
struct tenon_function {
  tenon::Compilation& compilation;
  tenon::Level level;
  std::vector<tenon::VariableAccess> variables{level.formals().begin(), level.formals().end()};
  std::vector<tenon::Value> values;
  std::vector<tenon::BlockId> blocks;
  std::unique_ptr<tenon_error> mistake;
};

namespace tenon {
namespace {

Type typeOf(tenon_type type, const Module& module) {
  if (type == TENON_PTR) return module.pointerType;
  if (type > 0 && type <= int32_t{Type::kMaxIntegerBits}) return Type::integer(type);
  for (const Type own : {kF16, kF32, kF64, kF80, kF128}) {
    if (type == -int32_t(own.bits())) return own;
  }
  throw Error(fmt::format("{} is not the type of a value", type));
}

/// One call on a function.
class Step {
 public:
  explicit Step(tenon_function& function) : own(function) {}

  Type type(tenon_type number) const { return typeOf(number, *function.module); }
  Value value(tenon_value number) const { return pick(own.values, number, "value"); }
  BlockId block(tenon_block number) const { return pick(own.blocks, number, "block"); }
  VariableAccess variable(tenon_variable number) const {
    return pick(own.variables, number, "variable");
  }
  std::vector<Value> values(const tenon_value* first, size_t count) const {
    std::vector<Value> all;
    for (const tenon_value number : given(first, count)) all.push_back(value(number));
    return all;
  }
  Value address(tenon_value number) const {
    if (function.typeOf(value(number)) != function.pointerType())
      throw function.error("an address must be a TENON_PTR");
    return value(number);
  }

  uint32_t add(Value made) const { return append(own.values, made); }
  uint32_t add(BlockId made) const { return append(own.blocks, made); }
  uint32_t add(VariableAccess made) const { return append(own.variables, made); }

  tenon_function& own;
  Level& level = own.level;
  Function& function = level.function();
  Builder& builder = level.builder();

 private:
  template <class T>
  T pick(const std::vector<T>& list, uint32_t number, const char* kind) const {
    if (number - 1 >= list.size())
      throw function.error(fmt::format("it has no {} {}", kind, number));
    return list[number - 1];
  }
  static uint32_t append(auto& list, auto element) {
    list.push_back(element);
    return list.size();
  }
};

/// Gives 0 once there has been a mistake.
uint32_t build(tenon_function* function, const auto& action) {
  uint32_t number = 0;
  if (function == nullptr || function->mistake) return number;
  function->mistake.reset(errorOf([&] {
    const Step step(*function);
    if constexpr (std::is_void_v<decltype(action(step))>) {
      action(step);
    } else {
      number = step.add(action(step));
    }
  }));
  return number;
}

template <class Table, class Key>
size_t indexIn(const Table& table, std::string_view word, Key key, const char* operation) {
  const auto found = std::ranges::find(table, word, key);
  if (found == table.end()) throw Error(fmt::format("unknown operation '{}'", operation));
  return found - table.begin();
}

Instruction instructionNamed(const char* operation) {
  std::string_view rest = given(operation);
  Instruction made{Opcode(indexIn(kOpcodes, takeUntil(rest, ' '), &OpcodeInfo::text, operation))};
  if (!made.has(trait::kPure) || made.opcode > Opcode::FloatToUnsigned)
    throw Error(fmt::format("'{}' is no operation that only computes with scalars", operation));
  const auto details = text::detailNames(made.opcode);
  if (!rest.empty() || !details.empty())
    made.detail = indexIn(details, rest, std::identity(), operation);
  return made;
}

}  // namespace

extern "C" {

tenon_error* tenon_begin(tenon_module* module, const char* name, tenon_type result,
                         const tenon_type* parameters, size_t count, tenon_function** function) {
  return errorOf([&] {
    *given(function) = nullptr;
    Compilation& compilation = given(module)->compilation;
    std::vector<Type> types, results;
    for (const tenon_type type : given(parameters, count))
      types.push_back(typeOf(type, compilation.module()));
    if (result != TENON_VOID) results.push_back(typeOf(result, compilation.module()));
    *function = new tenon_function{compilation, compilation.begin(given(name), types, results)};
  });
}

tenon_error* tenon_finish(tenon_function* function) {
  const std::unique_ptr<tenon_function> owned(function);
  if (owned && owned->mistake) return owned->mistake.release();
  return errorOf([&] { given(function)->compilation.finish(function->level); });
}

void tenon_locate(tenon_function* function, const char* file, uint32_t line, uint32_t column) {
  build(function, [&](const Step& s) {
    Module& module = *s.function.module;
    if (module.keepsLocations)
      s.builder.setLocation({module.internFile(given(file)), line, column});
  });
}

tenon_variable tenon_parameter(tenon_function* function, size_t index) {
  build(function, [&](const Step& s) {
    if (index >= s.level.formals().size())
      throw s.function.error(fmt::format("it has no parameter {}", index));
  });
  return function != nullptr && !function->mistake ? index + 1 : 0;
}

tenon_variable tenon_new_variable(tenon_function* function, tenon_type type) {
  return build(function, [&](const Step& s) { return s.level.allocateLocal(s.type(type)); });
}

tenon_value tenon_get(tenon_function* function, tenon_variable variable) {
  return build(function, [&](const Step& s) { return s.level.read(s.variable(variable)); });
}

void tenon_set(tenon_function* function, tenon_variable variable, tenon_value value) {
  build(function, [&](const Step& s) { s.level.write(s.variable(variable), s.value(value)); });
}

tenon_value tenon_integer(tenon_function* function, tenon_type type, int64_t number) {
  return build(function, [&](const Step& s) { return s.builder.constant(s.type(type), number); });
}

tenon_value tenon_float(tenon_function* function, tenon_type type, double number) {
  return build(function, [&](const Step& s) {
    if (!s.type(type).isFloat()) throw s.function.error("tenon_float needs a float type");
    return s.builder.convert(
        Opcode::FConvert, s.function.constant(kF64, std::bit_cast<uint64_t>(number)), s.type(type));
  });
}

tenon_value tenon_symbol(tenon_function* function, const char* name) {
  return build(function, [&](const Step& s) {
    return s.function.address(s.own.compilation.symbolNamed(given(name)));
  });
}

tenon_value tenon_allocate(tenon_function* function, uint64_t size, uint32_t alignment) {
  return build(function, [&](const Step& s) {
    if (!std::has_single_bit(alignment))
      throw s.function.error("an alignment must be a power of two");
    return s.level.addressOf(s.level.allocateMemory(size, alignment));
  });
}

tenon_value tenon_compute(tenon_function* function, const char* operation, tenon_type type,
                          const tenon_value* operands, size_t count) {
  return build(function, [&](const Step& s) {
    Instruction made = instructionNamed(operation);
    if (const size_t wanted = infoOf(made.opcode).operandCount; count != wanted)
      throw s.function.error(
          fmt::format("'{}' takes {} operands, not {}", operation, wanted, count));
    std::ranges::copy(s.values(operands, count), made.operands.begin());
    const bool compares = made.is(Opcode::Compare) || made.is(Opcode::FCompare);
    made.type = type != TENON_VOID ? s.type(type)
                : compares         ? kI1
                                   : s.function.typeOf(made.operands[count - 1]);
    // Folding would trust the types.
    return s.builder.emitUnfolded(made);
  });
}

tenon_value tenon_checked(tenon_function* function, const char* operation, tenon_value left,
                          tenon_value right, tenon_value* overflowed) {
  return build(function, [&](const Step& s) {
    *given(overflowed) = 0;
    const auto which =
        Checked(indexIn(text::kCheckedOperations, given(operation), std::identity(), operation));
    const auto [result, flag] = s.builder.checked(which, s.value(left), s.value(right));
    *overflowed = s.add(flag);
    return result;
  });
}

tenon_value tenon_fetch(tenon_function* function, tenon_type type, tenon_value address,
                        int32_t offset) {
  return build(function, [&](const Step& s) {
    return s.builder.load(s.type(type), s.address(address), offset,
                          alignedFor(s.type(type), *s.function.module));
  });
}

void tenon_store(tenon_function* function, tenon_value address, int32_t offset, tenon_value value) {
  build(function, [&](const Step& s) {
    const Type type = s.function.typeOf(s.value(value));
    s.builder.store(s.address(address), offset, s.value(value),
                    alignedFor(type, *s.function.module));
  });
}

tenon_value tenon_call(tenon_function* function, tenon_value callee, tenon_type result,
                       const tenon_value* arguments, size_t count, int fixed_count) {
  tenon_value made = 0;
  build(function, [&](const Step& s) {
    const std::vector<Value> values = s.values(arguments, count);
    std::vector<Parameter> parameters, results;
    for (const Value value : values) parameters.push_back(plainParameter(s.function.typeOf(value)));
    if (result != TENON_VOID) results.push_back(plainParameter(s.type(result)));
    if (std::cmp_greater(fixed_count, count))
      throw s.function.error("a call has fewer arguments than its fixed ones");
    const uint32_t fixed = fixed_count < 0 ? Signature::kNotVariadic : fixed_count;
    const Value call = s.builder.call(s.address(callee), {parameters, results, fixed}, values);
    if (!results.empty()) made = s.add(call);
  });
  return made;
}

tenon_block tenon_new_block(tenon_function* function) {
  return build(function, [&](const Step& s) { return s.builder.addBlock(); });
}

void tenon_append_to(tenon_function* function, tenon_block block) {
  build(function, [&](const Step& s) { s.builder.appendTo(s.block(block)); });
}

void tenon_jump(tenon_function* function, tenon_block target) {
  build(function, [&](const Step& s) { s.builder.jump(s.block(target)); });
}

void tenon_branch(tenon_function* function, tenon_value condition, tenon_block if_true,
                  tenon_block if_false) {
  build(function, [&](const Step& s) {
    s.builder.branch(s.value(condition), {s.block(if_true)}, {s.block(if_false)});
  });
}

void tenon_return(tenon_function* function, tenon_value value) {
  build(function,
        [&](const Step& s) { s.builder.returnValues(s.values(&value, value != 0 ? 1 : 0)); });
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace tenon
