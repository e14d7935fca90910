// The vectors of a random program.
#include <fmt/format.h>

#include <algorithm>

#include "tenon/ir/text/syntax.h"
#include "tenon/ir/text/text.h"
#include "tenon/tests/support/program_writer.h"

namespace tenon::test {

Type ProgramContext::anyLane(bool mayBeFloat) {
  return mayBeFloat && options.floats && oneIn(4) ? anyFloat()
                                                  : pick(std::array{kI8, kI16, kI32, kI64});
}

/// Mostly the sizes of registers.
Type ProgramContext::anyVector() {
  const Type lane = anyLane();
  const unsigned lanes =
      pick(std::array{32U, 64U, 96U, 128U, 128U, 128U, 128U, 256U, 256U, 256U, 384U, 512U}) /
      lane.bits();
  // The checker's time grows with the square of the number of scalars that hold one value.
  return Type::vector(lane, std::clamp(oneIn(16) ? lanes - lanes / 4 : lanes, 2U, 32U));
}

Term ProgramWriter::vectorConstant(Type type) {
  std::vector<std::string> lanes(context_.oneIn(2) ? 1 : type.lanes());
  for (std::string& lane : lanes) {
    lane = constant(type.lane()).text;
    lane.erase(0, lane.find(' ') + 1);
  }
  return {type, lanes.size() == 1
                    ? fmt::format("{} {}", printType(type), lanes[0])
                    : fmt::format("{} ({})", printType(type), fmt::join(lanes, ", "))};
}

/// To another number of lanes.
Term ProgramWriter::convertVector(const Term& value, Type to) {
  const Type from = value.type;
  if (from.bits() == to.bits() && context_.oneIn(2))
    return define(to, "bitcast " + withoutNaN(value).text);
  if (!from.isVector()) {
    Term vector = define(to, "splat " + convert(value, to.lane()).text);
    if (context_.oneIn(4)) return vector;
    // Lanes that differ show more.
    vector = apply(to.lane().isFloat() ? "fmul" : "xor", vector, vectorConstant(to));
    return to.lane().isFloat() ? vector : apply("mul", vector, vectorConstant(to));
  }
  if (to.isVector())
    return convert(shuffle(value, context_.oneIn(2) ? value : constant(from), to.lanes()), to);
  if (from.lane().isInteger() && context_.oneIn(2)) {
    return convert(
        context_.oneIn(2)
            ? define(Type::integer(context_.oneIn(2) ? 64 : from.lanes()), "signbits " + value.text)
            : define(from.lane(),
                     fmt::format("reduce {} {}", context_.pick(text::kReductions), value.text)),
        to);
  }
  return convert(
      define(from.lane(), fmt::format("extract {}, {}", value.text, context_.below(from.lanes()))),
      to);
}

/// Mostly by the patterns that instructions have, in units of any size.
Term ProgramWriter::shuffle(const Term& first, const Term& second, unsigned lanes) {
  const unsigned count = first.type.lanes();
  const unsigned unit = 1U << context_.below(3) * context_.below(2), pattern = context_.below(10);
  const unsigned start = context_.below(2 * count), phase = context_.below(2),
                 stride = 2 + context_.below(3);
  // Some patterns repeat in each 128 bits.
  const unsigned span = context_.oneIn(3) ? std::min(count, 128 / first.type.laneBits()) : count;
  const unsigned units = std::max(span / unit, 1U), sources = context_.oneIn(3) ? 1 : 2;
  std::vector<unsigned> chosen(lanes), picks;
  for (unsigned& each : chosen) each = context_.below(2 * units);
  for (unsigned lane = 0; lane < lanes; ++lane) {
    const unsigned period = span == count ? lanes : span, n = lane % period / unit;
    const std::array forms{start,
                           start + n,
                           stride * n + phase,
                           n % 2 * units + n / 2 + phase * units / 2,
                           n % 2 * units + n / 2 * 2 + phase,
                           n ^ (start % units),
                           chosen[n] % 2 * units + n % units,
                           n == start % units ? chosen[0] : n,
                           n % stride * (2 * units / stride) + n / stride,
                           chosen[n]};
    const unsigned own = forms[pattern] % (sources * units);
    picks.push_back(
        (own / units * count + lane / period * span + own % units * unit + lane % unit) %
        (2 * count));
  }
  return define(first.type.withLanes(lanes),
                fmt::format("shuffle {}, {}, {}", first.text, second.text, fmt::join(picks, ", ")));
}

/// For choosing between two of `type`.
Term ProgramWriter::mask(Type type) {
  const Term left = variable(context_.oneIn(3) ? type.withLane(context_.anyLane()) : type);
  const std::string opcode = left.type.lane().isFloat()
                                 ? fmt::format("fcmp {}", context_.pick(text::kFloatConditions))
                                 : fmt::format("cmp {}", context_.pick(text::kConditions));
  Term holds = apply(opcode, left, context_.oneIn(4) ? number(left.type, 0) : operand(left.type));
  if (holds.type == type.truth()) return holds;
  return define(type.truth(), (holds.type.bits() < type.bits() ? "sext " : "trunc ") + holds.text);
}

/// Often of narrower lanes, which targets have instructions for.
Term ProgramWriter::widened(Type type) {
  if (type.lane() == kI8 || context_.oneIn(2)) return operand(type);
  const Type narrow = type.withLane(context_.oneIn(4) ? kI8 : Type::integer(type.laneBits() / 2));
  return convert(variable(narrow), type);
}

/// What C's arithmetic on `narrow` lanes becomes, or something close to that.
Term ProgramWriter::promotedArithmetic(Type narrow, Type wide) {
  const unsigned bits = narrow.laneBits();
  const char* usual = context_.pick({"zext ", "sext "});
  const auto promoted = [&] {
    Term lanes = variable(narrow);
    if (context_.oneIn(3)) {
      lanes = define(narrow, fmt::format("load {} align 1", address(narrow.bytes(), 1)));
    } else if (context_.oneIn(4)) {
      const unsigned stride = wide.laneBits() / bits, first = context_.below(stride);
      const Term all = variable(narrow.withLanes(stride * narrow.lanes()));
      std::vector<unsigned> picks;
      while (picks.size() < narrow.lanes()) picks.push_back(first + stride * picks.size());
      lanes =
          define(narrow, fmt::format("shuffle {0}, {0}, {1}", all.text, fmt::join(picks, ", ")));
    }
    return define(wide,
                  (context_.oneIn(8) ? context_.pick({"zext ", "sext "}) : usual) + lanes.text);
  };
  const auto near = [&](int64_t value) { return number(wide, value - context_.oneIn(8)); };
  Term x = promoted();
  const Term y = context_.oneIn(6) ? number(wide, context_.below(300)) : promoted();
  const char* down = context_.pick({"lshr", "ashr"});
  switch (context_.below(10)) {
    case 0: return apply(down, apply("add", apply("add", x, near(1)), y), near(1));
    case 1: return apply(down, apply("add", apply("add", x, y), near(1)), near(1));
    case 2: return apply(down, apply("mul", x, y), near(bits));
    case 3: return apply("umin", apply("add", x, y), near(lowMask(bits)));
    case 4: return apply("usubsat", x, define(wide, "splat " + variable(wide.lane()).text));
    case 5: return define(wide, "abs " + apply("sub", x, y).text);
    case 6: return apply("add", x, apply("lshr", mask(wide), near(wide.laneBits() - 1)));
    case 7: return select(mask(wide), apply("add", x, y), x);
    case 8: return apply("mul", x, y);
    default: return x;
  }
}

Term ProgramWriter::idiom(Type type) {
  const unsigned bits = type.laneBits();
  const Type wide = type.withLane(Type::integer(std::min(bits << context_.below(3), 64U)));
  if (wide.lane() == kI8) return operand(type);
  const unsigned fewer = std::max(wide.laneBits() >> (1 + context_.below(2)), 8U);
  const auto term = [&] { return promotedArithmetic(type.withLane(Type::integer(fewer)), wide); };
  Term result = term();
  if (context_.oneIn(2))
    result = apply(context_.pick({"add", "add", "sub", "smin"}), result, term());
  if (context_.oneIn(3)) {
    const Term sum = define(wide.lane(), "reduce add " + result.text);
    // A second use must stop the lanes from being regrouped.
    result =
        apply("xor", context_.oneIn(3) ? result : operand(wide), define(wide, "splat " + sum.text));
  } else if (context_.oneIn(3)) {
    const bool isSigned = context_.oneIn(2);
    const auto most = static_cast<int64_t>(lowMask(std::min(bits, 32U) - isSigned));
    result = apply(context_.pick({"smin", "umin"}),
                   apply("smax", result, number(wide, isSigned ? ~most : 0)), number(wide, most));
  }
  return convert(result, type);
}

Term ProgramWriter::integerVectorExpression(Type type) {
  if (context_.oneIn(4)) return idiom(type);
  const unsigned bits = type.laneBits();
  const Term left = context_.oneIn(3) ? integerVectorExpression(type) : widened(type);
  switch (context_.below(12)) {
    case 0:
    case 1: {
      const Term any =
          context_.oneIn(2) ? operand(type) : define(type, "splat " + variable(type.lane()).text);
      Term amount = context_.oneIn(2) ? number(type, context_.below(bits))
                                      : apply("and", any, number(type, bits - 1));
      if (context_.oneIn(4))
        amount = define(
            type,
            "splat " + apply("and", variable(type.lane()), number(type.lane(), bits - 1)).text);
      return apply(context_.pick({"shl", "lshr", "ashr", "rotr"}), left, amount);
    }
    case 2: {
      const char* swap = bits > 8 ? "bswap" : "abs";
      return define(
          type,
          fmt::format("{} {}", context_.pick({"popcount", "clz", "ctz", "bitreverse", "abs", swap}),
                      left.text));
    }
    case 3:
      return context_.oneIn(2)
                 ? division(type)
                 : apply(context_.pick({"smulhigh", "umulhigh"}), left, operand(type));
    case 4:
      return apply(context_.pick({"saddsat", "uaddsat", "ssubsat", "usubsat"}), left,
                   operand(type));
    case 5: return apply(context_.pick({"smin", "smax", "umin", "umax"}), left, operand(type));
    case 6: {
      if (bits == 64) return apply("and", left, number(type, UINT32_MAX));
      const bool isSigned = context_.oneIn(2);
      const Type wide = type.withLane(Type::integer(2 * bits));
      const auto most = static_cast<int64_t>(lowMask(bits - isSigned));
      const Term raised =
          apply("smax", integerVectorExpression(wide), number(wide, isSigned ? ~most : 0));
      return convert(context_.oneIn(2)
                         ? apply("smin", raised, number(wide, most))
                         : apply("lshr", raised, number(wide, context_.below(2 * bits))),
                     type);
    }
    case 7:
      return context_.oneIn(2) ? define(type, "abs " + apply("sub", left, widened(type)).text)
                               : apply("xor", left, number(type, -1));
    default:
      return apply(context_.pick({"add", "add", "sub", "mul", "mul", "and", "or", "xor"}), left,
                   widened(type));
  }
}

Term ProgramWriter::vectorExpression(Type type) {
  switch (context_.below(10)) {
    case 0:
    case 1: {
      const Term first =
          variable(context_.oneIn(2)
                       ? type
                       : type.withLanes(std::max(2U, 512 / type.laneBits() >> context_.below(4))));
      return shuffle(first, context_.oneIn(5) ? number(first.type, 0) : operand(first.type),
                     type.lanes());
    }
    case 2: {
      Term vector = operand(type);
      for (auto count = 1 + context_.below(type.lanes()); count > 0; --count)
        vector = define(type, fmt::format("insert {}, {}, {}", vector.text,
                                          operand(type.lane()).text, context_.below(type.lanes())));
      return vector;
    }
    case 3: {
      const Term ifTrue = operand(type), ifFalse = operand(type);
      if (type.lane().isInteger() || context_.oneIn(2)) return select(mask(type), ifTrue, ifFalse);
      // The sum hides which zero has won.
      if (context_.oneIn(2))
        return apply("fadd",
                     apply(context_.pick({"fmin", "fmax"}), apply("fmul", ifTrue, ifTrue),
                           apply("fsub", ifFalse, ifTrue)),
                     number(type, 0));
      return select(
          apply(fmt::format("fcmp {}", context_.pick(text::kFloatConditions)), ifTrue, ifFalse),
          ifTrue, ifFalse);
    }
    default: return type.lane().isFloat() ? floatExpression(type) : integerVectorExpression(type);
  }
}

void ProgramWriter::accessMasked(Type type) {
  std::string sum = address(type.bytes(), 1);
  const std::string place = pointer("add " + sum.replace(sum.find(" +"), 2, ","));
  const Term enabled = mask(type);
  if (context_.oneIn(2))
    return keep(define(type, fmt::format("maskedload {}, {}", place, enabled.text)));
  emit("maskedstore {}, {}, {}", place, withoutNaN(operand(type)).text, enabled.text);
}

}  // namespace tenon::test
