// The expressions and calls of a random program, each guarded so that it is defined.
#include <algorithm>
#include <array>
#include <bit>

#include "tenon/ir/text/syntax.h"
#include "tenon/ir/text/text.h"
#include "tenon/tests/support/program_writer.h"

namespace tenon::test {

Type ProgramContext::anyInteger() {
  if (options.oddIntegers && oneIn(4))
    return Type::integer(pick(std::array{2, 3, 9, 17, 24, 31, 33, 48, 63}));
  if (options.wideIntegers && oneIn(5))
    return Type::integer(pick(std::array{65, 96, 120, 128, 128, 200}));
  return pick(std::array{kI1, kI8, kI16, kI32, kI32, kI32, kI64, kI64, kI64});
}

Term ProgramWriter::fresh(Type type) { return {type, fmt::format("%v{}", nextValue_++)}; }

Term ProgramWriter::define(Type type, const std::string& operation) {
  Term value = fresh(type);
  emit("{}: {} = {}", value.text, printType(type), operation);
  return value;
}

Term ProgramWriter::apply(std::string_view opcode, const Term& left, const Term& right) {
  const bool compares = opcode.contains("cmp");
  return define(compares ? left.type.truth() : left.type,
                fmt::format("{} {}, {}", opcode, left.text, right.text));
}

Term ProgramWriter::select(const Term& condition, const Term& ifTrue, const Term& ifFalse) {
  return define(ifTrue.type,
                fmt::format("select {}, {}, {}", condition.text, ifTrue.text, ifFalse.text));
}

std::string ProgramWriter::pointer(const std::string& operation) {
  std::string name = fresh(kVoid).text;
  emit("{}: ptr = {}", name, operation);
  return name;
}

std::string ProgramWriter::indexBelow(unsigned limit) {
  const char* reduce = std::has_single_bit(limit) ? "and" : "urem";
  const Term index =
      apply(reduce, variable(kI32), number(kI32, limit - std::has_single_bit(limit)));
  return pointer(fmt::format("{} {}", context_.pick({"zext", "sext"}), index.text));
}

Term ProgramWriter::number(Type type, int64_t value) {
  if (type.lane().isInteger() && type.laneBits() < 64) value = signExtend(value, type.laneBits());
  return {type, fmt::format("{} {}", printType(type), value)};
}

Term ProgramWriter::constant(Type type) {
  if (type.isVector()) return vectorConstant(type);
  if (type.isFloat()) {
    return {type, printType(type) + " " +
                      context_.pick({"0.0", "-0.0", "1.0", "-1.0", "0.5", "2.0", "0.1", "-2.5",
                                     "31.0", "1e-3", "12345.678", "4294967296.0", "1e-40"})};
  }
  const auto power = [&] { return uint64_t{1} << context_.below(std::min(type.bits(), 64U)); };
  switch (context_.below(7)) {
    case 0: return number(type, context_.below(5) - 2);
    case 1: return number(type, context_.below(512) - 256);
    case 2: return number(type, power());
    case 3: return number(type, power() - 1);
    case 4: return number(type, context_.below(8192) * power());
    case 5: return number(type, -power());
    default: break;
  }
  if (type.bits() <= 64) return number(type, context_.random());
  std::string digits;
  while (digits.size() < type.bits() / 4) digits += fmt::format("{:x}", context_.below(16));
  return {type, fmt::format("{} 0x{}", printType(type), digits)};
}

Term ProgramWriter::variable(Type type) {
  Term slot = context_.pick(slots_);
  for (int tries = 0; tries < 6 && slot.type != type; ++tries) slot = context_.pick(slots_);
  return convert(slot, type);
}

Term ProgramWriter::operand(Type type) {
  return context_.oneIn(4) ? constant(type) : variable(type);
}

/// Targets differ in the sign and payload of the NaNs that they make.
Term ProgramWriter::withoutNaN(const Term& value) {
  if (!value.type.lane().isFloat()) return value;
  return select(apply("fcmp uno", value, value), number(value.type, 7), value);
}

Term ProgramWriter::floatToInteger(const Term& value, Type to) {
  const unsigned bits = std::min(to.laneBits(), 64U);
  const bool isSigned = context_.oneIn(2);
  const Term limit{value.type,
                   fmt::format("{} {}", printType(value.type), lowMask(bits - isSigned) / 4 * 3)};
  const Term size = define(value.type, "fabs " + value.text);
  const Term safe =
      select(apply("fcmp olt", size, limit), isSigned ? value : size, number(value.type, 0));
  return convert(
      define(to.withLane(Type::integer(bits)), (isSigned ? "fptosi " : "fptoui ") + safe.text), to);
}

Term ProgramWriter::convert(const Term& value, Type to) {
  const Type from = value.type;
  if (from == to) return value;
  const auto by = [&](const char* opcode) {
    return define(to, fmt::format("{} {}", opcode, value.text));
  };
  if (from.lanes() != to.lanes()) return convertVector(value, to);
  if (from.lane().isFloat() && to.lane().isFloat()) return by("fconvert");
  if (from.lane().isFloat()) {
    if (context_.oneIn(2)) return floatToInteger(value, to);
    return convert(define(from.withIntegerLanes(), "bitcast " + withoutNaN(value).text), to);
  }
  if (to.lane().isInteger())
    return by(to.bits() < from.bits() ? "trunc" : context_.pick({"zext", "sext"}));
  if (from.laneBits() > 64) return convert(convert(value, kI64), to);
  return by(from.bits() == to.bits() && context_.oneIn(4) ? "bitcast"
                                                          : context_.pick({"sitofp", "uitofp"}));
}

Term ProgramWriter::condition() {
  if (context_.oneIn(8)) return variable(kI1);
  if (context_.oneIn(8)) {
    const Term first = condition();
    return apply(context_.pick({"and", "or", "xor"}), first, condition());
  }
  Term left = context_.pick(slots_);
  left = convert(left, left.type.lane());
  if (left.type.isFloat()) {
    const std::string opcode = fmt::format("fcmp {}", context_.pick(text::kFloatConditions));
    return apply(opcode, left, operand(left.type));
  }
  if (context_.oneIn(4)) {
    left = apply("and", left, constant(left.type));
    return apply(context_.pick({"cmp eq", "cmp ne"}), left, number(left.type, 0));
  }
  const std::string opcode = fmt::format("cmp {}", context_.pick(text::kConditions));
  return apply(opcode, left, operand(left.type));
}

/// The divisor is neither 0 nor -1.
Term ProgramWriter::division(Type type) {
  Term divisor =
      number(type, context_.pick(std::array{2, 3, 5, 7, 10, 16, 100, -3, -8, 641, 1000003}));
  if (type.bits() < 8 || context_.oneIn(type.isVector() ? 4 : 2)) {
    const Term any = variable(type);
    const Term isUnsafe = apply("cmp ule", apply("add", any, number(type, 1)), number(type, 1));
    divisor = select(isUnsafe, number(type, 1), any);
  }
  const char* opcode = type == kI1 ? "udiv" : context_.pick({"sdiv", "udiv", "srem", "urem"});
  return apply(opcode, variable(type), divisor);
}

Term ProgramWriter::integerExpression(Type type) {
  if (type == kI1 && context_.oneIn(2)) return condition();
  if (context_.oneIn(12)) return division(type);
  const Term left = context_.oneIn(4) ? integerExpression(type) : variable(type);
  switch (context_.below(10)) {
    case 0:
    case 1: {
      const Term amount = context_.oneIn(2) ? number(type, context_.below(type.bits()))
                                            : apply("and", variable(type),
                                                    number(type, std::bit_floor(type.bits()) - 1));
      return apply(context_.pick({"shl", "lshr", "ashr"}), left, amount);
    }
    case 2: {
      const char* swap = type.bits() % 16 == 0 ? "bswap" : "bitreverse";
      return define(
          type, fmt::format("{} {}", context_.pick({"popcount", "clz", "ctz", "bitreverse", swap}),
                            left.text));
    }
    case 3: {
      const char* opcode = context_.pick({"smulhigh", "umulhigh", "rotr", "rotr"});
      return apply(opcode, left, operand(type));
    }
    case 4: return apply("sub", operand(type), left);
    default: {
      const char* opcode = context_.pick({"add", "add", "sub", "mul", "and", "or", "xor", "xor"});
      return apply(opcode, left, operand(type));
    }
  }
}

Term ProgramWriter::floatExpression(Type type) {
  const Term left = variable(type);
  switch (context_.below(10)) {
    case 0: return define(type, fmt::format("{} {}", context_.pick({"fneg", "fabs"}), left.text));
    case 1: return define(type, "fsqrt " + define(type, "fabs " + left.text).text);
    case 2:
      return define(type, fmt::format("fround {} {}", context_.pick(text::kRoundings), left.text));
    case 3: {
      // The product of two bytes is exact, so it does not matter whether the target fuses.
      const Term first = convert(variable(type.withLane(kI8)), type);
      const Term second = convert(variable(type.withLane(kI8)), type);
      return define(type, fmt::format("fmuladd {}, {}, {}", first.text, second.text, left.text));
    }
    case 4:
      return convert(
          variable(type.isVector() ? type.withLane(context_.anyLane()) : context_.anyInteger()),
          type);
    default: {
      const char* opcode = context_.pick({"fadd", "fsub", "fmul", "fdiv"});
      return apply(opcode, left, operand(type));
    }
  }
}

std::vector<Term> ProgramWriter::call(const Callee& callee, bool isTail) {
  cost_ += repetitions_ * callee.cost;
  std::string arguments;
  for (size_t i = 0; i < callee.parameters.size(); ++i) {
    arguments += fmt::format("{}{} {}", i > 0 ? ", " : "", callee.spellings[i],
                             operand(callee.parameters[i]).text);
  }
  const auto pass = [&](const std::string& more) {
    arguments += (arguments.empty() ? "ptr " : ", ptr ") + more;
  };
  for (unsigned i = 0; i < callee.records; ++i) pass(isTail ? globalRecord() : anyRecord());
  const bool isSelf = callee.name == selfName_;
  if (callee.isRecursive) pass(isSelf ? pointer("sub %depth, 1") : indexBelow(kDeepestRecursion));
  const std::string target = !isSelf && context_.oneIn(3)
                                 ? pointer("load @" + callee.name + ".pointer")
                                 : "@" + callee.name;
  std::vector<Term> results;
  std::string destinations;
  for (const Type type : callee.results) {
    results.push_back(fresh(type));
    destinations += fmt::format("{}: {}{}", results.back().text, printType(type),
                                results.size() < callee.results.size() ? ", " : " = ");
  }
  const size_t onward = landingPad_ ? addBlock(false) : current_;
  emit("{}call {}{}({}){}", destinations, isTail ? "maytail " : "", target, arguments,
       landingPad_ ? fmt::format(" to {} unwind {}", edgeTo(onward), edgeTo(*landingPad_)) : "");
  current_ = onward;
  return results;
}

void ProgramWriter::hash(const Term& value) {
  Term bits = value;
  if (value.type.isFloatOrVector())
    bits = define(Type::integer(value.type.bits()), "bitcast " + withoutNaN(value).text);
  for (unsigned place = 0; place < bits.type.bits(); place += 64) {
    const Term word =
        convert(place == 0 ? bits : apply("lshr", bits, number(bits.type, place)), kI64);
    // Each step is one-to-one, so no later value can cancel a single wrong one.
    const Term stirred = context_.oneIn(2) ? apply("mul", slots_[0], number(kI64, 1000003))
                                           : apply("rotr", slots_[0], number(kI64, 7));
    slots_[0] = apply("add", stirred, word);
  }
}

void ProgramWriter::keep(const Term& value) {
  std::vector<size_t> homes;
  for (const size_t slot : writable_) {
    if (slot != 0 && slots_[slot].type == value.type) homes.push_back(slot);
  }
  if (homes.empty() || context_.oneIn(3)) hash(value);
  if (homes.empty()) return;
  Term& slot = slots_[context_.pick(homes)];
  // Adding to the old value keeps the slots from all decaying to zero.
  slot = value.type.lane().isInteger() && context_.oneIn(2) ? apply("add", slot, value) : value;
}

}  // namespace tenon::test
