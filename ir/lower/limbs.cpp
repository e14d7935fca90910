// Rewrites each value of a type that the target lacks as limbs: integers that it has, lowest first.
//
// A type of up to 32 bits becomes one i32, and any other fills whole registers. So promoting an i24
// and splitting an i128 are one job, and a float that the target cannot load is just its bits. The
// top limb may have spare bits. They hold anything, until an operation that would see them cleans
// them.
//
// Blocks are visited in reverse postorder, so only a phi meets an operand that has no limbs yet.
#include <algorithm>
#include <memory_resource>
#include <string>
#include <vector>

#include "tenon/ir/analysis/flow_graph.h"
#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/debug/bindings.h"
#include "tenon/ir/lower/expansions.h"
#include "tenon/ir/lower/limb_arithmetic.h"

namespace tenon {
namespace {

using enum Opcode;

struct Split {
  std::span<Value> limbs;
  /// What the spare bits are known to hold.
  Extension spare = Extension::None;
};

class LimbSplitter {
 public:
  explicit LimbSplitter(Lowering& b)
      : b_(b), function_(b.function()), splits_(function_.instructions.size()) {}

  void run() {
    function_.resolveAliases();
    const FlowGraph graph(function_);
    for (const BlockId block : graph.order()) {
      for (const Value value : function_.instructionsOf(block)) {
        if (touchesMissingType(value)) rewrite(value);
      }
    }
    for (const Value phi : phis_) connectPhi(phi);
    for (const BlockId block : hasBindings(function_) ? graph.order() : std::span<const BlockId>())
      splitBindings(block);
    for (const BlockId block : function_.blocks.ids()) {
      if (!graph.isReachable(block)) dropUnreachableWork(block);
    }
  }

 private:
  bool touchesMissingType(Value value) const {
    const auto isMissing = [&](Value each) {
      const Type type = function_.typeOf(each);
      return type != b_.word && !b_.hasType(type);
    };
    return isMissing(value) || std::ranges::any_of(function_.operands(value), isMissing);
  }

  void dropUnreachableWork(BlockId block) {
    for (const Value value : function_.instructionsOf(block)) {
      if (!touchesMissingType(value)) continue;
      const Type type = function_.typeOf(value);
      if (type.isVoid() || !b_.hasType(type)) {
        function_.remove(value);
      } else {
        function_.replace(value, function_.undefined(type));
      }
    }
  }

  void splitBindings(BlockId block) {
    SourceView& view = function_.view;
    const auto splitAll = [&](BindingList& list, Value after) {
      forEachIn(view, std::exchange(list, {}), [&](BindingId id) {
        Binding part = view.bindings[id];
        const Value whole = part.source.is(BoundValue::Kind::Computed) && part.steps.count == 0
                                ? function_.resolve(part.source.value())
                                : Value();
        if (whole.index >= splits_.size() || splits_[whole].limbs.size() < 2 ||
            function_.typeOf(whole).bits() % b_.word.bits() != 0)
          return bind(function_, part, block, after);
        for (part.fragment.bytes = b_.word.bytes(); const Value limb : splits_[whole].limbs) {
          part.source = boundValueOf(function_, limb);
          bind(function_, part, block, after);
          part.fragment.offset += part.fragment.bytes;
        }
      });
    };
    if (view.atStartOf(block).first) splitAll(view.atStarts[block], {});
    for (const Value value : function_.instructionsOf(block)) {
      if (view.after(value).first) splitAll(view.afterValues[value], value);
    }
  }

  // The limbs of values.

  Type limbType(Type type) const { return type.bits() <= 32 ? kI32 : b_.word; }

  std::span<Value> allocate(Type type) {
    const size_t count = b_.wholeInteger(type.bits()).bits() / limbType(type).bits();
    return {std::pmr::polymorphic_allocator<Value>(&arena_).allocate(count), count};
  }

  /// The limbs that `make` gives for each index.
  std::span<Value> generate(Type type, auto make) {
    const std::span<Value> limbs = allocate(type);
    for (size_t i = 0; i < limbs.size(); ++i) limbs[i] = make(i);
    return limbs;
  }

  Split splitOf(Value value) {
    Split& split = splits_[value];
    if (!split.limbs.empty()) return split;
    const Instruction instruction = function_[value];
    const Type limb = limbType(instruction.type);
    split.limbs = generate(instruction.type, [&](size_t i) {
      const size_t bit = i * limb.bits();
      if (instruction.is(Constant)) return function_.constant(limb, instruction.bits() >> bit);
      if (!instruction.is(WideConstant)) return function_.undefined(limb);
      return function_.constant(limb, function_.words(value)[bit / 64] >> bit % 64);
    });
    if (instruction.is(Constant) || instruction.is(WideConstant)) split.spare = Extension::Zero;
    return split;
  }

  Limbs limbsOf(Value value) { return splitOf(value).limbs; }

  /// The limbs of `value` with `extension` in the spare bits. It may have a type that the target
  /// has.
  Limbs extended(Value value, Extension extension) {
    const Type type = b_.typeOf(value);
    const Type limb = limbType(type);
    if (b_.hasType(type)) {
      return generate(type, [&](size_t) { return b_.resize(value, limb, extension); });
    }
    const Split split = splitOf(value);
    const unsigned used = type.bits() % limb.bits();
    if (used == 0 || extension == Extension::None || extension == split.spare) return split.limbs;
    return generate(type, [&](size_t i) {
      const Value part = split.limbs[i];
      if (i + 1 < split.limbs.size()) return part;
      if (extension == Extension::Zero) return b_.bitAnd(part, lowMask(used));
      return b_.ashr(b_.shl(part, limb.bits() - used), limb.bits() - used);
    });
  }

  // Instructions.

  void rewrite(Value value) {
    for (Value& operand : function_.operands(value)) operand = function_.resolve(operand);
    const Instruction instruction = function_[value];
    b_.insertBefore(value);
    if (instruction.is(Store)) {
      store(instruction);
    } else if (b_.hasType(instruction.type)) {
      return function_.replace(value, narrowResult(instruction));
    } else {
      const Split split = wideResult(instruction);
      splits_[value] = split;
      if (instruction.is(Phi)) phis_.push_back(value);
    }
    function_.remove(value);
  }

  [[noreturn]] void refuse(const Instruction& instruction) const {
    // Every other type has been cut into pieces that the target has.
    static constexpr OpcodeSet kBoundaries{Parameter, Call, Result, Return};
    if (kBoundaries.contains(instruction.opcode)) {
      throw function_.error("this target cannot pass or return f80");
    }
    const std::string name(infoOf(instruction.opcode).text);
    throw function_.internalError("'" + name + "' has a type that this target lacks");
  }

  Value narrowResult(const Instruction& instruction) {
    const Value x = instruction.operands[0];
    const Value y = instruction.operands[1];
    if (instruction.is(Compare)) {
      // Sign extension keeps the unsigned order too.
      const bool bySign =
          isSigned(instruction.condition()) ||
          (splitOf(x).spare == Extension::Sign && splitOf(y).spare == Extension::Sign);
      const Extension extension = bySign ? Extension::Sign : Extension::Zero;
      const Limbs left = extended(x, extension);
      return compareLimbs(b_, instruction.condition(), left, extended(y, extension));
    }
    if (instruction.is(Truncate) || instruction.is(Bitcast)) {
      return b_.fit(limbsOf(x)[0], instruction.type);
    }
    if (!instruction.is(ZeroExtend) && !instruction.is(SignExtend)) refuse(instruction);
    const Extension extension = instruction.is(SignExtend) ? Extension::Sign : Extension::Zero;
    return b_.resize(extended(x, extension)[0], instruction.type, extension);
  }

  Split wideResult(const Instruction& instruction) {
    const Type type = instruction.type;
    const Value x = instruction.operands[0];
    // clang-format off
    switch (instruction.opcode) {
      case Phi: return {generate(type, [&](size_t) { return b_.phi(limbType(type)); })};
      case Opaque: return {generate(type, [&](size_t i) { return b_.unary(Opaque, limbsOf(x)[i]); })};
      case Add: case Sub: case Mul: return arithmetic(instruction);
      case And: case Or: case Xor: return bitwise(instruction);
      case Shl: return shift(instruction, Extension::None);
      case LShr: return shift(instruction, Extension::Zero);
      case AShr: return shift(instruction, Extension::Sign);
      case Select: return select(instruction);
      case ZeroExtend: return resize(x, type, Extension::Zero);
      case SignExtend: return resize(x, type, Extension::Sign);
      case Truncate: case Bitcast: return resize(x, type, Extension::None);
      case Load: return load(instruction);
      default: refuse(instruction);
    }
    // clang-format on
  }

  Split arithmetic(const Instruction& instruction) {
    const Limbs x = limbsOf(instruction.operands[0]);
    const Limbs y = limbsOf(instruction.operands[1]);
    const std::span<Value> result = allocate(instruction.type);
    if (instruction.is(Mul)) {
      multiplyLimbs(b_, x, y, result);
    } else {
      addLimbs(b_, instruction.opcode, x, y, result);
    }
    return {result};
  }

  static Extension commonSpare(const Split& x, const Split& y) {
    return x.spare == y.spare ? x.spare : Extension::None;
  }

  Split bitwise(const Instruction& instruction) {
    const Split x = splitOf(instruction.operands[0]);
    const Split y = splitOf(instruction.operands[1]);
    const bool masks =
        instruction.is(And) && (x.spare == Extension::Zero || y.spare == Extension::Zero);
    const auto limb = [&](size_t i) {
      return b_.binary(instruction.opcode, x.limbs[i], y.limbs[i]);
    };
    return {generate(instruction.type, limb), masks ? Extension::Zero : commonSpare(x, y)};
  }

  Split select(const Instruction& instruction) {
    const Split x = splitOf(instruction.operands[1]);
    const Split y = splitOf(instruction.operands[2]);
    const auto limb = [&](size_t i) {
      return b_.select(instruction.operands[0], x.limbs[i], y.limbs[i]);
    };
    return {generate(instruction.type, limb), commonSpare(x, y)};
  }

  Split shift(const Instruction& instruction, Extension shiftedIn) {
    const Limbs x = extended(instruction.operands[0], shiftedIn);
    const Value by = instruction.operands[1];
    const Value amount = x.size() == 1 ? extended(by, Extension::Zero)[0] : limbsOf(by)[0];
    const std::span<Value> result = allocate(instruction.type);
    shiftLimbs(b_, instruction.opcode, x, amount, result);
    return {result, shiftedIn};
  }

  Split resize(Value value, Type to, Extension extension) {
    const Limbs from = extended(value, extension);
    const Type type = limbType(to);
    Value last;
    const auto limb = [&](size_t i) {
      if (i < from.size()) {
        last = b_.resize(from[i], type, extension);
      } else if (i == from.size()) {
        last = extension == Extension::Sign ? b_.signOf(last) : b_.constant(type, 0);
      }
      return last;
    };
    return {generate(to, limb), extension};
  }

  /// Calls `visit` with the offset and the type of each access that makes up limb `index`.
  void forEachAccess(Type type, size_t index, auto visit) {
    const uint32_t start = index * limbType(type).bytes();
    const uint32_t end = std::min(start + limbType(type).bytes(), type.bytes());
    for (uint32_t offset = start; offset < end; offset += std::bit_floor(end - offset)) {
      visit(offset, 8 * (offset - start), Type::integer(8 * std::bit_floor(end - offset)));
    }
  }

  Split load(const Instruction& instruction) {
    const Type type = instruction.type;
    const auto limb = [&](size_t i) {
      Value whole = b_.constant(limbType(type), 0);
      forEachAccess(type, i, [&](uint32_t offset, unsigned bit, Type part) {
        whole = b_.withBitField(whole, bit,
                                b_.loadPart(part, instruction.operands[0], instruction.immediate,
                                            offset, instruction.access()));
      });
      return whole;
    };
    return {generate(type, limb), type.bits() % 8 == 0 ? Extension::Zero : Extension::None};
  }

  void store(const Instruction& instruction) {
    const Type type = b_.typeOf(instruction.operands[1]);
    const Limbs limbs =
        extended(instruction.operands[1], type.bits() % 8 == 0 ? Extension::None : Extension::Zero);
    for (size_t i = 0; i < limbs.size(); ++i) {
      forEachAccess(type, i, [&](uint32_t offset, unsigned bit, Type part) {
        b_.storePart(b_.bitField(limbs[i], bit, part), instruction.operands[0],
                     instruction.immediate, offset, instruction.access());
      });
    }
  }

  void connectPhi(Value phi) {
    const auto blocks = function_.phiBlocks(phi);
    sources_.assign(blocks.begin(), blocks.end());
    const Limbs limbs = limbsOf(phi);
    for (size_t i = 0; i < limbs.size(); ++i) {
      inputs_.clear();
      for (size_t j = 0; j < sources_.size(); ++j) {
        inputs_.push_back(limbsOf(function_.operands(phi)[j])[i]);
      }
      function_.setPhiInputs(limbs[i], inputs_, sources_);
    }
  }

  Lowering& b_;
  Function& function_;
  std::pmr::monotonic_buffer_resource arena_;
  IdVector<Value, Split> splits_;
  std::vector<Value> phis_;
  std::vector<Value> inputs_;
  std::vector<BlockId> sources_;
};

}  // namespace

void splitIntoLimbs(Lowering& b) { LimbSplitter(b).run(); }

}  // namespace tenon
