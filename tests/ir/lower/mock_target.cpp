#include "tenon/tests/ir/lower/mock_target.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "tenon/ir/interpreter/arithmetic.h"
#include "tenon/ir/support/float_format.h"

namespace tenon::test {
namespace {

using enum Opcode;
using Values = Interpreter::Values;

/// A function of libgcc or libm that does what one instruction does.
struct Helper {
  Instruction instruction;
  Type operand;
  bool isInLibm = false;
};

struct Named {
  const char* name;
  Type type;
};
constexpr std::array<Named, 5> kFloatModes{
    {{"hf", kF16}, {"sf", kF32}, {"df", kF64}, {"xf", kF80}, {"tf", kF128}}};
constexpr std::array<Named, 3> kIntegerModes{{{"si", kI32}, {"di", kI64}, {"ti", kI128}}};
constexpr std::array<Named, 4> kLibmSuffixes{
    {{"f", kF32}, {"", kF64}, {"l", kF80}, {"f128", kF128}}};

using Helpers = std::map<std::string, Helper, std::less<>>;

void addGenericHelpers(Helpers& helpers) {
  for (const auto& [i, integer] : kIntegerModes) {
    for (const auto& [name, opcode] :
         {std::pair{"div", SDiv}, {"udiv", UDiv}, {"mod", SRem}, {"umod", URem}}) {
      if (integer != kI32)
        helpers[fmt::format("__{}{}3", name, i)] = {{opcode, 0, integer}, integer};
    }
    for (const auto& [f, type] : kFloatModes) {
      helpers[fmt::format("__float{}{}", i, f)] = {{SignedToFloat, 0, type}, integer};
      helpers[fmt::format("__floatun{}{}", i, f)] = {{UnsignedToFloat, 0, type}, integer};
      helpers[fmt::format("__fix{}{}", f, i)] = {{FloatToSigned, 0, integer}, type};
      helpers[fmt::format("__fixuns{}{}", f, i)] = {{FloatToUnsigned, 0, integer}, type};
    }
  }
  for (const auto& [a, from] : kFloatModes) {
    for (const auto& [b, to] : kFloatModes) {
      const char* verb = from.bits() < to.bits() ? "extend" : "trunc";
      helpers[fmt::format("__{}{}{}2", verb, a, b)] = {{FConvert, 0, to}, from};
    }
  }
  for (const auto& [name, opcode] :
       {std::pair{"add", FAdd}, {"sub", FSub}, {"mul", FMul}, {"div", FDiv}}) {
    helpers[fmt::format("__{}tf3", name)] = {{opcode, 0, kF128}, kF128};
  }
}

void addEabiHelpers(Helpers& helpers) {
  for (const auto& [f, type] : {Named{"f", kF32}, {"d", kF64}}) {
    for (const auto& [i, integer] : {Named{"i", kI32}, {"l", kI64}}) {
      helpers[fmt::format("__aeabi_{}2{}", i, f)] = {{SignedToFloat, 0, type}, integer};
      helpers[fmt::format("__aeabi_u{}2{}", i, f)] = {{UnsignedToFloat, 0, type}, integer};
      helpers[fmt::format("__aeabi_{}2{}z", f, i)] = {{FloatToSigned, 0, integer}, type};
      helpers[fmt::format("__aeabi_{}2u{}z", f, i)] = {{FloatToUnsigned, 0, integer}, type};
    }
    helpers[fmt::format("__gnu_{}2h_ieee", f)] = {{FConvert, 0, kF16}, type};
  }
  helpers["__gnu_h2f_ieee"] = {{FConvert, 0, kF32}, kF16};
  for (const auto& [name, type] : {Named{"idiv", kI32}, {"idivmod", kI32}, {"ldivmod", kI64}}) {
    helpers[fmt::format("__aeabi_{}", name)] = {{SDiv, 0, type}, type};
    helpers[fmt::format("__aeabi_u{}", name)] = {{UDiv, 0, type}, type};
  }
}

Helpers makeHelpers(bool isEabi) {
  Helpers helpers;
  (isEabi ? addEabiHelpers : addGenericHelpers)(helpers);
  for (const auto& [suffix, type] : kLibmSuffixes) {
    helpers[fmt::format("sqrt{}", suffix)] = {{FSqrt, 0, type}, type, true};
    uint8_t rounding = 0;
    for (const char* name : {"floor", "ceil", "trunc", "round", "roundeven", "nearbyint", "rint"}) {
      helpers[fmt::format("{}{}", name, suffix)] = {{FRound, rounding++, type}, type, true};
    }
  }
  return helpers;
}

/// One call to the runtime, which takes its arguments and gives its results in pieces.
class RuntimeCall {
 public:
  RuntimeCall(const MockTarget& target, AddressSpace& memory, const Values& arguments)
      : target_(target), memory_(memory), arguments_(arguments) {}

  Values run(std::string_view name, const Helpers& helpers) {
    if (const auto found = helpers.find(name); found != helpers.end()) {
      compute(found->second, name.ends_with("divmod"));
    } else if (name.starts_with("ldexp")) {
      scale(std::ranges::find(kLibmSuffixes, name.substr(5), &Named::name)->type);
    } else if (name.ends_with("tf2")) {
      compareQuads(name);
    } else if (name.starts_with("__sync_") || name.starts_with("__atomic_")) {
      updateAtomically(name);
    } else {
      throw Error(fmt::format("the program called {}", name));
    }
    return results_;
  }

 private:
  bool isInWords(Type type) const { return type.isInteger() || isSoftFloat_; }

  WideInt take(Type type) {
    const unsigned word = target_.pointerBits;
    WideInt value = arguments_.at(next_++).zeroExtended(type.bits());
    if (!isInWords(type) || type.bits() <= word) return value;
    return value | arguments_.at(next_++).zeroExtended(type.bits()) << word;
  }

  void give(Type type, const WideInt& value) {
    const unsigned word = target_.pointerBits;
    if (isInWords(type) && type.bits() > word) {
      results_.insert(results_.end(),
                      {value.zeroExtended(word), (value >> word).zeroExtended(word)});
    } else {
      results_.push_back(target_.has(type) ? value : value.zeroExtended(32));
    }
  }

  void compute(const Helper& helper, bool givesRemainder) {
    isSoftFloat_ = target_.hasSoftFloatHelpers && !helper.isInLibm;
    const Type type = helper.instruction.type;
    Values operands;
    while (next_ < arguments_.size()) operands.push_back(take(helper.operand));
    const WideInt result =
        evaluate(helper.instruction, helper.operand, operands).value_or(WideInt(type.bits()));
    give(type, result);
    if (givesRemainder) give(type, operands[0] - result * operands[1]);
  }

  void scale(Type type) {
    ExactFloat number = decodeFloat(take(type), type);
    number.exponent += static_cast<int>(take(kI32).low());
    give(type, encodeFloat(number, type));
  }

  void compareQuads(std::string_view name) {
    const auto holds = [&](FloatCondition condition) {
      return !evaluate({FCompare, uint8_t(condition), kI1}, kF128, arguments_)->isZero();
    };
    int answer = holds(FloatCondition::Olt) ? -1 : holds(FloatCondition::Ogt);
    if (holds(FloatCondition::Uno)) answer = name.starts_with("__g") ? -2 : 2;
    give(kI32, WideInt(32, name == "__unordtf2" ? holds(FloatCondition::Uno) : answer));
  }

  void updateAtomically(std::string_view name) {
    const Type type = name.ends_with("_8") ? kI64 : kI128;
    const Type pointer = Type::integer(target_.pointerBits);
    const uint64_t address = take(pointer).low();
    const WideInt old = memory_.load(address, type.bits());
    if (name == "__atomic_compare_exchange_16") {
      const uint64_t expected = take(pointer).low();
      if (memory_.load(expected, type.bits()) == old) memory_.store(address, take(type));
      return memory_.store(expected, old);
    }
    if (name != "__atomic_store_16") give(type, old);
    if (name == "__atomic_load_16") return;
    const WideInt operand = take(type);
    if (name == "__sync_val_compare_and_swap_8") {
      return memory_.store(address, old == operand ? take(type) : old);
    }
    for (const Opcode opcode : {Add, Sub, And, Or, Xor}) {
      if (name == fmt::format("__sync_fetch_and_{}_8", infoOf(opcode).text) ||
          name == fmt::format("__atomic_fetch_{}_16", infoOf(opcode).text)) {
        return memory_.store(address, *evaluate({opcode, 0, type}, type, Values{old, operand}));
      }
    }
    memory_.store(address, operand);
  }

  const MockTarget& target_;
  AddressSpace& memory_;
  const Values& arguments_;
  Values results_;
  size_t next_ = 0;
  bool isSoftFloat_ = false;
};

}  // namespace

MockTarget::MockTarget(Kind which, unsigned bits) : kind(which), pointerBits(bits) {
  hasSoftFloatHelpers = bits == 32;
  widestCopy = kind == Kind::Rich && bits == 64 ? kF128 : Type::integer(bits);
  dialect.longDouble = bits == 64 ? kF80 : kF64;
}

std::string MockTarget::name() const {
  return fmt::format("{}{}", std::array{"bare", "partial", "rich"}[size_t(kind)], pointerBits);
}

bool MockTarget::has(Type type) const {
  if (type == kF16) return kind == Kind::Rich;
  if (type == kF80) return kind == Kind::Partial && pointerBits == 64;
  if (type == kF128 || type == kI64) return pointerBits == 64;
  return std::ranges::count(std::array{kVoid, kI1, kI8, kI16, kI32, kF32, kF64}, type) != 0;
}

bool MockTarget::supports(const Instruction& instruction, Type operand,
                          Features /*features*/) const {
  const Type type = instruction.type;
  const auto isComputed = [](Type which) { return which != kF16 && which != kF128; };
  const bool computes = isComputed(type) && isComputed(operand);
  const bool isWhole = std::min(type.bits(), operand.bits()) >= 32;
  // clang-format off
  switch (instruction.opcode) {
    case Load: case Store:
      return has(type) && (kind == Kind::Rich || (kind == Kind::Partial && type.isInteger()) ||
                           1U << instruction.access().alignmentLog2 >= type.bytes());
    case FAdd: case FSub: case FMul: case FDiv: return computes;
    case FConvert: return computes || (kind == Kind::Rich && type != kF128 && operand != kF128);
    case FCompare:
      return computes && (kind == Kind::Rich || (instruction.floatCondition() != FloatCondition::One &&
                                                 instruction.floatCondition() != FloatCondition::Ueq));
    case SignedToFloat: case FloatToSigned: return computes && isWhole;
    case FloatHalf: case JoinHalves: case Select: return kind == Kind::Rich;
    case StackGuard: case FMulAdd: return false;
    default: break;
  }
  if (kind != Kind::Partial) return kind == Kind::Rich && computes;
  switch (instruction.opcode) {
    case Bitcast: return type.bits() <= 64;
    case SDiv: case UDiv: case RotateRight: return true;
    case UMulHigh: case Popcount: case ByteSwap: return type.bits() == pointerBits;
    case LeadingZeros: return isWhole && (pointerBits == 32 || instruction.detail == kNonZero);
    case AtomicUpdate: return instruction.immediate == int32_t(AtomicOperation::Add);
    default: return false;
  }
  // clang-format on
}

bool MockTarget::isLegal(const Function& function, Value value) const {
  Instruction instruction = function[value];
  const auto operands = function.operands(value);
  const auto hasTypeOf = [&](Value operand) { return has(function.typeOf(operand)); };
  if (!has(instruction.type) || !std::ranges::all_of(operands, hasTypeOf)) return false;
  const Type first = operands.empty() ? kVoid : function.typeOf(operands[0]);
  // clang-format off
  switch (instruction.opcode) {
    case Add: case Sub: case Mul: case Shl: case LShr: case AShr: case Compare: return first != kI1;
    case And: case Or: case Xor: case ZeroExtend: case SignExtend: case Truncate: return true;
    case Select: return instruction.type.isInteger() || supports(instruction, first, 0);
    case Store:
      instruction.type = function.typeOf(operands[1]);
      [[fallthrough]];
    case Load: return instruction.type != kI1 && supports(instruction, instruction.type, 0);
    case AtomicUpdate: return instruction.immediate == 0 || supports(instruction, first, 0);
    case MemCopy: case MemMove: case MemSet: case StackGuard: return false;
    default: return !instruction.has(trait::kPure) || (first != kI1 && supports(instruction, first, 0));
  }
  // clang-format on
}

std::string MockTarget::findIllegal(const Function& function) const {
  for (const Value value : function.instructions.ids()) {
    if (function[value].block && !isLegal(function, value)) {
      return std::string(infoOf(function[value].opcode).text);
    }
  }
  return {};
}

Interpreter::Options MockTarget::runtime() const {
  Interpreter::Options options;
  options.external = [this](Interpreter& interpreter, std::string_view name,
                            const Values& arguments) {
    static const std::array kHelpers{makeHelpers(false), makeHelpers(true)};
    return RuntimeCall(*this, interpreter.memory(), arguments)
        .run(name, kHelpers[hasSoftFloatHelpers]);
  };
  return options;
}

std::vector<MockTarget> allMockTargets() {
  using enum MockTarget::Kind;
  return {{Bare, 32}, {Bare, 64}, {Partial, 32}, {Partial, 64}, {Rich, 32}, {Rich, 64}};
}

std::optional<WideInt> evaluate(const Instruction& instruction, Type operand,
                                std::span<const WideInt> operands) {
  try {
    if (!instruction.type.isFloat() && !operand.isFloat())
      return computeInteger(instruction, operands);
    return computeFloat(instruction, operand, operands, false);
  } catch (const Error&) {
    return {};
  }
}

}  // namespace tenon::test
