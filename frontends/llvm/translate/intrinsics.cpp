// The table of intrinsics, and the expansions of those that concern memory and frames.

#include "tenon/frontends/llvm/translate/intrinsics.h"

#include <algorithm>
#include <vector>

#include "tenon/frontends/llvm/translate/expansions.h"
#include "tenon/frontends/llvm/translate/operations.h"
#include "tenon/frontends/llvm/translate/vector_intrinsics.h"
#include "tenon/ir/fold.h"
#include "tenon/ir/support/word_list.h"

namespace tenon::ll {

struct Intrinsic {
  std::string_view name;
  /// The results, a colon, then the arguments. All `i` are one integer type and all `f` one float
  /// type; `n` is any integer, `g` any float, `c` an integer constant, `p` a pointer, `b` an i1,
  /// `B` an i8, `L` an i64, and `?` anything. A `*` allows any further arguments.
  std::string_view types;
  Results (*expand)(const Expansion&);
  Variant variant;
};

namespace {

using namespace expansion;

Results nothing(const Expansion& /*unused*/) { return {}; }
Results firstArgument(const Expansion& x) { return x[0]; }
Results expected(const Expansion& x) { return x[0]; }
Results zero(const Expansion& x) { return x.builder.constant(x.result(), 0); }

/// A loop that waits relies on it to read memory again.
Results barrier(const Expansion& x) {
  x.builder.unary(Opcode::Opaque, x.builder.constant(kI32, 0));
  return {};
}

/// The instruction whose operands are the first arguments.
Results instruction(const Expansion& x) {
  Instruction made{x.variant.opcode, x.variant.detail, x.result()};
  std::copy_n(x.call.arguments.begin(), infoOf(made.opcode).operandCount, made.operands.begin());
  return x.builder.emit(made);
}

/// The arguments are the lanes, then a flag that only widens what the result may be.
Results firstNonZeroLane(const Expansion& x) {
  auto lane = static_cast<int64_t>(x.call.arguments.size() - 1);
  Value first = x.builder.constant(x.result(), lane);
  while (lane-- > 0) {
    const Value isSet = x.builder.compare(Condition::Ne, x[lane], 0);
    first = x.builder.select(isSet, x.builder.constant(x.result(), lane), first);
  }
  return first;
}

Results selectorOfType(const Expansion& x) {
  Function& function = x.builder.function();
  const Instruction& type = function[x[0]];
  if (!type.is(Opcode::Address) && !type.is(Opcode::Constant))
    throw function.error("'llvm.eh.typeid.for' needs the name of a type's description");
  const SymbolId description = type.is(Opcode::Address) ? type.symbol() : SymbolId();
  return x.builder.constant(x.result(), function.selectorOf(description));
}

Results conversion(const Expansion& x) {
  return x.builder.convert(x.variant.opcode, x[0], x.result());
}

Results fillMemory(const Expansion& x) {
  Access access = aligned(x.call.alignment);
  access.isVolatile = x.number(3) != 0;
  const Value count = x.builder.resize(x[2], x.pointer(), Extension::Zero);
  return x.builder.emit({x.variant.opcode,
                         std::bit_cast<uint8_t>(access),
                         kVoid,
                         {x[0], x[1], count},
                         x.variant.detail});
}

/// Before LLVM 22 a size comes first, but the marker is for the whole object in any case.
Results markLifetime(const Expansion& x) {
  const Value address = x.call.arguments.back();
  if (x.builder.typeOf(address) != x.pointer()) return {};
  return x.builder.emit({Opcode::LifetimeMarker, x.variant.detail, kVoid, {address}});
}

Results copyVaList(const Expansion& x) {
  const Value bytes =
      x.builder.constant(x.pointer(), std::max(x.dialect().vaListBytes, x.pointer().bytes()));
  return x.builder.fill(Opcode::MemCopy, x[0], x[1], bytes, aligned(x.pointer().bytes()));
}

Results maskPointer(const Expansion& x) {
  return x.builder.binary(Opcode::And, x[0], x.builder.resize(x[1], x.pointer(), Extension::Zero));
}

Results loadRelative(const Expansion& x) {
  const auto fromBase = [&](Value offset) {
    return x.builder.binary(Opcode::Add, x[0],
                            x.builder.resize(offset, x.pointer(), Extension::Sign));
  };
  return fromBase(x.builder.load(kI32, fromBase(x[1]), 0, aligned(4)));
}

/// Without the optimiser, nothing more will come to light.
Results ask(const Expansion& x, Question question) {
  Function& function = x.builder.function();
  const Instruction query{Opcode::Query, static_cast<uint8_t>(question), x.result(), {x[0]}};
  const bool waits = function.hasPromises && !x.builder.typeOf(x[0]).isVector();
  return waits ? x.builder.emit(query) : lastAnswerTo(function, query);
}
Results objectSize(const Expansion& x) {
  return ask(x, x.number(1) != 0 ? Question::LeastBytesLeft : Question::MostBytesLeft);
}
Results isConstant(const Expansion& x) { return ask(x, Question::IsConstant); }

/// Like GCC's, a walk is only as good as the callers' frame pointers.
Results walkFrames(const Expansion& x) {
  constexpr uint64_t kDeepestWalk = 256;
  const uint64_t level = x.number(0);
  if (level == 0) return x.builder.emit({x.variant.opcode, 0, x.pointer()});
  if (level > kDeepestWalk) return zero(x);
  const auto word = static_cast<int32_t>(x.pointer().bytes());
  const int32_t record = x.dialect().frameRecordOffset;
  Value frame = x.builder.emit({Opcode::FrameAddress, 0, x.pointer()});
  for (uint64_t step = 0; step < level; ++step) {
    frame = x.builder.load(x.pointer(), frame, record, aligned(word));
  }
  if (x.variant.opcode == Opcode::FrameAddress) return frame;
  return x.builder.load(x.pointer(), frame, record + word, aligned(word));
}

Results callFrameAddress(const Expansion& x) {
  const Value offset = x.builder.resize(x[0], x.pointer(), Extension::Sign);
  return x.builder.binary(Opcode::Add, x.builder.emit({Opcode::CallFrameAddress, 0, x.pointer()}),
                          offset);
}

/// How far above the stack pointer the latest dynamic allocation starts. Outgoing arguments lie
/// between them.
Results dynamicAreaOffset(const Expansion& x) {
  const Value nothing = x.builder.constant(x.pointer(), 0);
  const Value area = x.builder.emit({Opcode::StackAllocate, 0, x.pointer(), {nothing}, 1});
  const Value top = x.builder.emit({Opcode::StackSave, 0, x.pointer()});
  return x.builder.resize(x.builder.binary(Opcode::Sub, area, top), x.result(), Extension::Zero);
}

// `__builtin_setjmp` has a buffer of five words, of which the second is the back end's. It points
// to a jmp_buf in the frame, so that libc can do the work.
constexpr unsigned kJumpBufferBytes = 512;

Results setJump(const Expansion& x) {
  const Value buffer = x.builder.local(kJumpBufferBytes, 2 * x.pointer().bytes());
  x.builder.store(x[0], x.pointer().bytes(), buffer, aligned(x.pointer().bytes()));
  const Value again = x.builder.callRuntime("_setjmp", kI32, {buffer}, call::kReturnsTwice);
  return x.builder.resize(again, x.result(), Extension::Zero);
}

Results longJump(const Expansion& x) {
  const Value buffer =
      x.builder.load(x.pointer(), x[0], x.pointer().bytes(), aligned(x.pointer().bytes()));
  return x.builder.callRuntime("_longjmp", kVoid, {buffer, x.builder.constant(kI32, 1)},
                               call::kNoReturn);
}

Results clearCache(const Expansion& x) {
  return x.builder.callRuntime("__clear_cache", kVoid, {x[0], x[1]});
}

template <class Detail>
constexpr Variant with(Detail detail, Opcode opcode = Opcode::Undefined) {
  return {opcode, static_cast<uint8_t>(detail)};
}

// clang-format off
constexpr Intrinsic kIntrinsics[] = {
    {"lifetime.start", ":?*", markLifetime},
    {"lifetime.end", ":?*", markLifetime, with(kEndsLifetime)},
    {"dbg.value", ":*", nothing},
    {"dbg.declare", ":*", nothing},
    {"dbg.assign", ":*", nothing},
    {"dbg.label", ":*", nothing},
    {"dbg.addr", ":*", nothing},
    {"assume", ":*", nothing},
    {"experimental.noalias.scope.decl", ":*", nothing},
    {"invariant.end", ":*", nothing},
    {"var.annotation", ":*", nothing},
    {"fake.use", ":*", nothing},
    {"sideeffect", ":*", nothing},
    {"donothing", ":*", nothing},
    {"va_end", ":*", nothing},
    {"x86.avx.vzeroupper", ":*", nothing},
    {"x86.avx.vzeroall", ":*", nothing},
    {"invariant.start", "p:*", zero},
    {"expect", "i:ii", expected},
    {"expect.with.probability", "i:iig", expected},
    {"annotation", "i:i*", firstArgument},
    {"ptr.annotation", "p:p*", firstArgument},
    {"launder.invariant.group", "p:p", firstArgument},
    {"strip.invariant.group", "p:p", firstArgument},
    {"threadlocal.address", "p:p", firstArgument},
    {"arithmetic.fence", "f:f", firstArgument},
    {"objectsize", "n:pc*", objectSize},
    {"is.constant", "b:?", isConstant},

    {"memcpy", ":ppnc", fillMemory, {Opcode::MemCopy}},
    {"memcpy.inline", ":ppnc", fillMemory, {Opcode::MemCopy, kInline}},
    {"memmove", ":ppnc", fillMemory, {Opcode::MemMove}},
    {"memset", ":pBnc", fillMemory, {Opcode::MemSet}},
    {"memset.inline", ":pBnc", fillMemory, {Opcode::MemSet, kInline}},
    {"prefetch", ":p*", instruction, {Opcode::Prefetch}},
    {"aarch64.isb", ":c", instruction, {Opcode::InstructionFence}},
    {"arm.isb", ":c", instruction, {Opcode::InstructionFence}},
    {"x86.sse2.pause", ":", barrier},
    {"clear_cache", ":pp", clearCache},
    {"ptrmask", "p:pn", maskPointer},
    {"load.relative", "p:pn", loadRelative},
    {"va_start", ":p", instruction, {Opcode::VaStart}},
    {"va_copy", ":pp", copyVaList},
    {"get.dynamic.area.offset", "n:", dynamicAreaOffset},
    {"stacksave", "p:", instruction, {Opcode::StackSave}},
    {"stackrestore", ":p", instruction, {Opcode::StackRestore}},
    {"frameaddress", "p:c", walkFrames, {Opcode::FrameAddress}},
    {"returnaddress", "p:c", walkFrames, {Opcode::ReturnAddress}},
    {"eh.dwarf.cfa", "p:n", callFrameAddress},
    {"sponentry", "p:", instruction, {Opcode::CallFrameAddress}},
    {"eh.typeid.for", "n:p", selectorOfType},
    {"eh.unwind.init", ":", instruction, {Opcode::SaveRegisters}},
    {"thread.pointer", "p:", instruction, {Opcode::ThreadPointer}},
    {"readcyclecounter", "L:", instruction, {Opcode::CycleCount}},
    {"read_register"},
    {"read_volatile_register"},
    {"write_register"},
    {"eh.sjlj.setjmp", "n:p", setJump},
    {"eh.sjlj.longjmp", ":p", longJump},
    {"trap", ":", instruction, {Opcode::Trap}},
    {"debugtrap", ":", instruction, {Opcode::Trap, kBreakpoint}},
    {"ubsantrap", ":c", instruction, {Opcode::Trap}},

    {"smin", "i:ii", derived, {Opcode::SMin}},
    {"smax", "i:ii", derived, {Opcode::SMax}},
    {"umin", "i:ii", derived, {Opcode::UMin}},
    {"umax", "i:ii", derived, {Opcode::UMax}},
    {"abs", "i:ib", derived, {Opcode::Abs}},
    {"ctpop", "i:i", instruction, {Opcode::Popcount}},
    {"ctlz", "i:ic", countZeros, {Opcode::LeadingZeros}},
    {"cttz", "i:ic", countZeros, {Opcode::TrailingZeros}},
    {"bswap", "i:i", instruction, {Opcode::ByteSwap}},
    {"bitreverse", "i:i", instruction, {Opcode::BitReverse}},
    {"fshl", "i:iii", funnelShift, {Opcode::Shl}},
    {"fshr", "i:iii", funnelShift, {Opcode::LShr}},
    {"experimental.cttz.elts", "n:n*", firstNonZeroLane},
    {"scmp", "n:ii", threeWayCompare, with(kSigned)},
    {"ucmp", "n:ii", threeWayCompare},
    {"sadd.with.overflow", "ib:ii", withOverflow, {Opcode::Add, kSigned}},
    {"uadd.with.overflow", "ib:ii", withOverflow, {Opcode::Add}},
    {"ssub.with.overflow", "ib:ii", withOverflow, {Opcode::Sub, kSigned}},
    {"usub.with.overflow", "ib:ii", withOverflow, {Opcode::Sub}},
    {"smul.with.overflow", "ib:ii", withOverflow, {Opcode::Mul, kSigned}},
    {"umul.with.overflow", "ib:ii", withOverflow, {Opcode::Mul}},
    {"sadd.sat", "i:ii", derived, {Opcode::SAddSat}},
    {"uadd.sat", "i:ii", derived, {Opcode::UAddSat}},
    {"ssub.sat", "i:ii", derived, {Opcode::SSubSat}},
    {"usub.sat", "i:ii", derived, {Opcode::USubSat}},
    {"sshl.sat", "i:ii", saturatingShift, {Opcode::Shl, kSigned}},
    {"ushl.sat", "i:ii", saturatingShift, {Opcode::Shl}},

    {"fmuladd", "f:fff", instruction, {Opcode::FMulAdd}},
    {"fma", "f:fff", instruction, {Opcode::FMulAdd, kFused}},
    {"fabs", "f:f", instruction, {Opcode::FAbs}},
    {"sqrt", "f:f", instruction, {Opcode::FSqrt}},
    {"floor", "f:f", instruction, with(Rounding::Down, Opcode::FRound)},
    {"ceil", "f:f", instruction, with(Rounding::Up, Opcode::FRound)},
    {"trunc", "f:f", instruction, with(Rounding::TowardZero, Opcode::FRound)},
    {"round", "f:f", instruction, with(Rounding::NearestAway, Opcode::FRound)},
    {"roundeven", "f:f", instruction, with(Rounding::NearestEven, Opcode::FRound)},
    {"rint", "f:f", instruction, with(Rounding::Exact, Opcode::FRound)},
    {"copysign", "f:ff", copySign},
    {"is.fpclass", "b:fc", isOfFloatClass},
    {"fptosi.sat", "n:f", saturatingToInteger, with(kSigned)},
    {"fptoui.sat", "n:f", saturatingToInteger},
    {"minimum", "f:ff", minimumOrMaximum, with(FloatCondition::Olt)},
    {"maximum", "f:ff", minimumOrMaximum, with(FloatCondition::Ogt)},
    {"minimumnum", "f:ff", minimumOrMaximum, with(FloatCondition::Olt)},
    {"maximumnum", "f:ff", minimumOrMaximum, with(FloatCondition::Ogt)},
    {"get.rounding", "n:", roundingMode},
    {"flt.rounds", "n:", roundingMode},
    {"set.rounding", ":n", setRoundingMode},
    {"powi", "f:fn", integerPower},
    {"frexp", "fn:f", splitByLibm},
    {"modf", "ff:f", splitByLibm},
    {"sincos", "ff:f", sineAndCosine},
    {"minnum", "f:ff", minOrMaxNumber, {Opcode::FMin, 0, "fmin"}},
    {"maxnum", "f:ff", minOrMaxNumber, {Opcode::FMax, 0, "fmax"}},
    {"canonicalize", "f:f", canonicalize},
    {"pow", "f:ff", libm}, {"atan2", "f:ff", libm},
    {"ldexp", "f:fn", libm},
    {"sin", "f:f", libm}, {"cos", "f:f", libm}, {"tan", "f:f", libm},
    {"asin", "f:f", libm}, {"acos", "f:f", libm}, {"atan", "f:f", libm},
    {"sinh", "f:f", libm}, {"cosh", "f:f", libm}, {"tanh", "f:f", libm},
    {"exp", "f:f", libm}, {"exp2", "f:f", libm}, {"exp10", "f:f", libm},
    {"log", "f:f", libm}, {"log2", "f:f", libm}, {"log10", "f:f", libm},
    {"nearbyint", "f:f", roundByLibm, with(Rounding::Current)},
    {"lround", "n:f", roundByLibm, with(Rounding::NearestAway)},
    {"llround", "n:f", roundByLibm, with(Rounding::NearestAway)},
    {"lrint", "n:f", roundByLibm, with(Rounding::Exact)},
    {"llrint", "n:f", roundByLibm, with(Rounding::Exact)},

    // The steps of reductions, of atomic updates and of strict floating-point code.
    {"add", "i:ii", instruction, {Opcode::Add}},
    {"mul", "i:ii", instruction, {Opcode::Mul}},
    {"and", "i:ii", instruction, {Opcode::And}},
    {"or", "i:ii", instruction, {Opcode::Or}},
    {"xor", "i:ii", instruction, {Opcode::Xor}},
    {"nand", "i:ii", notAnd},
    {"fadd", "f:ff", instruction, {Opcode::FAdd}},
    {"fsub", "f:ff", instruction, {Opcode::FSub}},
    {"fmul", "f:ff", instruction, {Opcode::FMul}},
    {"fdiv", "f:ff", instruction, {Opcode::FDiv}},
    {"frem", "f:ff", libm, {.function = "fmod"}},
    {"fmin", "f:ff", libm},
    {"fmax", "f:ff", libm},
    {"fminimum", "f:ff", minimumOrMaximum, with(FloatCondition::Olt)},
    {"fmaximum", "f:ff", minimumOrMaximum, with(FloatCondition::Ogt)},
    {"fcmp", "b:ff", compareFloats},
    {"fcmps", "b:ff", compareFloats, with(kSignaling)},
    {"fpext", "g:f", conversion, {Opcode::FConvert}},
    {"fptrunc", "g:f", conversion, {Opcode::FConvert}},
    {"sitofp", "f:n", conversion, {Opcode::SignedToFloat}},
    {"uitofp", "f:n", conversion, {Opcode::UnsignedToFloat}},
    {"fptosi", "n:f", conversion, {Opcode::FloatToSigned}},
    {"fptoui", "n:f", conversion, {Opcode::FloatToUnsigned}},
};
// clang-format on

/// Cuts off the types that end an overloaded name, such as `.p0.i64` or `.v4f32`.
std::string_view withoutTypes(std::string_view name) {
  for (size_t dot = name.find('.'); dot != name.npos; dot = name.find('.', dot + 1)) {
    const std::string_view part = name.substr(dot + 1);
    const bool isOverloaded = !name.starts_with("x86.");
    if (isOverloaded && part.size() >= 2 && std::string_view("ipfva").find(part[0]) != part.npos &&
        part[1] >= '0' && part[1] <= '9')
      return name.substr(0, dot);
    if (part.starts_with("sl_") || part.starts_with("s_")) return name.substr(0, dot);
  }
  return name;
}

/// Checks types against the letters of Intrinsic::types.
struct TypeMatcher {
  const Function& function;
  Type integer;
  Type floating;

  bool matches(char letter, Type type) {
    const auto isTheOne = [&](Type& one) { return (one = one.isVoid() ? type : one) == type; };
    switch (letter) {
      case 'i': return type.lane().isInteger() && isTheOne(integer);
      case 'f': return type.lane().isFloat() && isTheOne(floating);
      case 'n':
      case 'c': return type.isInteger();
      case 'g': return type.isFloat();
      case 'p': return type == function.pointerType();
      case 'b': return type == kI1;
      case 'B': return type == kI8;
      case 'L': return type == kI64;
      default: return true;
    }
  }
};

}  // namespace

const Intrinsic* intrinsicNamed(std::string_view name) {
  const auto* found = std::ranges::find(kIntrinsics, name, &Intrinsic::name);
  return found == std::end(kIntrinsics) ? nullptr : found;
}

IntrinsicUse findIntrinsic(std::string_view name, const System* system) {
  takePrefix(name, "llvm.");
  IntrinsicUse use;
  use.isReduction = takePrefix(name, "vector.reduce.");
  use.isStrict = takePrefix(name, "experimental.constrained.");
  name = withoutTypes(name);
  use.intrinsic = intrinsicNamed(name);
  if (use.intrinsic || use.isReduction || use.isStrict) return use;
  use.ofVectors = vectorIntrinsicNamed(name);
  if (use.ofVectors || system == nullptr || !takePrefix(name, system->intrinsicPrefix)) return use;
  const auto found = std::ranges::find_if(
      system->intrinsics, [&](const TargetIntrinsic& each) { return each.names.contains(name); });
  if (found != system->intrinsics.end()) use.ofTarget = &*found;
  return use;
}

bool isHint(const Intrinsic& intrinsic) { return intrinsic.expand == nothing; }
bool isExpectation(const Intrinsic& intrinsic) { return intrinsic.expand == expected; }
bool accessesRegister(const Intrinsic& intrinsic) { return intrinsic.expand == nullptr; }
bool walksStack(const Intrinsic& intrinsic) { return intrinsic.expand == walkFrames; }
bool readsReturnAddress(const Intrinsic& intrinsic) {
  return walksStack(intrinsic) && intrinsic.variant.opcode == Opcode::ReturnAddress;
}
bool takesAllLanes(const Intrinsic& intrinsic) { return intrinsic.expand == firstNonZeroLane; }

bool takesWholeVectors(const Intrinsic& intrinsic) {
  return std::ranges::count(std::array{instruction, derived, countZeros, funnelShift, copySign,
                                       minOrMaxNumber, minimumOrMaximum},
                            intrinsic.expand) != 0;
}

std::optional<Reduction> reductionOf(const Intrinsic& intrinsic) {
  const auto* found = std::ranges::find(kReductionSteps, intrinsic.variant.opcode);
  if (found == kReductionSteps.end() || !takesWholeVectors(intrinsic)) return {};
  return static_cast<Reduction>(found - kReductionSteps.begin());
}

bool isWellTyped(const IntrinsicCall& call) {
  const Function& function = call.builder.function();
  TypeMatcher matcher{function};
  const char* letter = call.intrinsic.types.data();
  for (const Type result : call.results) {
    if (*letter == ':' ? !result.isVoid() : !matcher.matches(*letter++, result)) return false;
  }
  ++letter;
  for (const Value argument : call.arguments) {
    if (*letter == '*') break;
    if (*letter == 'c' && !function[argument].is(Opcode::Constant)) return false;
    if (*letter == '\0' || !matcher.matches(*letter, function.typeOf(argument))) return false;
    ++letter;
  }
  if (call.intrinsic.expand == compareFloats &&
      std::ranges::count(kFloatConditionNames, call.metadata) == 0) {
    return false;
  }
  if (call.intrinsic.variant.opcode == Opcode::ByteSwap && matcher.integer.laneBits() % 16 != 0) {
    return false;
  }
  return *letter == '\0' || *letter == '*';
}

std::array<Value, 2> expand(const IntrinsicCall& call) {
  Builder& builder = call.builder;
  const Intrinsic& intrinsic = call.intrinsic;
  if (!call.isStrict) {
    const Results results = intrinsic.expand({builder, call, intrinsic.name, intrinsic.variant});
    return {results.first, results.second};
  }
  // Between two barriers the operation can be neither folded, nor moved, nor dropped.
  std::vector<Value> hidden(call.arguments.begin(), call.arguments.end());
  for (Value& value : hidden) {
    if (builder.typeOf(value).isFloat() || hidden.size() == 1)
      value = builder.unary(Opcode::Opaque, value);
  }
  IntrinsicCall plain = call;
  plain.arguments = hidden;
  plain.isStrict = false;
  std::array<Value, 2> results = expand(plain);
  if (!call.results[0].isVoid()) results[0] = builder.unary(Opcode::Opaque, results[0]);
  return results;
}

}  // namespace tenon::ll
