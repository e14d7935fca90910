// Adds instructions to a function, folding each one as it comes.
//
// What a call returns may be a constant or an earlier value, not a new instruction.
#pragma once

#include <initializer_list>
#include <span>
#include <string_view>

#include "tenon/ir/function.h"

namespace tenon {

/// Arithmetic that says whether it overflowed, as signed or as unsigned numbers.
enum class Checked : uint8_t { SAdd, UAdd, SSub, USub, SMul, UMul };

class Builder {
 public:
  /// Starts at the end of the entry block.
  explicit Builder(Function& function) : function_(function) {}

  Function& function() const { return function_; }
  BlockId block() const { return block_; }
  BlockId addBlock() { return function_.blocks.add(); }
  void appendTo(BlockId block) {
    block_ = block;
    before_ = {};
  }
  /// Also takes over the location of `instruction`.
  void insertBefore(Value instruction) {
    block_ = function_[instruction].block;
    before_ = function_.startOf(instruction);
    location_ = function_.locationOf(instruction);
  }
  /// The instruction that the next one will follow; none at the start of a block.
  Value latest() const {
    return before_ ? function_[before_].previous : function_.blocks[block_].last;
  }
  Location location() const { return location_; }
  /// The place in the user's source that later instructions come from.
  void setLocation(Location location) { location_ = location; }

  /// Folds `instruction`, and inserts it unless a simpler value does its job.
  [[gnu::always_inline]] Value emit(const Instruction& instruction) {
    return foldOrInsert(function_.create(instruction));
  }
  /// Inserts `instruction` as it is.
  Value emitUnfolded(const Instruction& instruction) {
    const Value value = insert(function_.create(instruction));
    function_.unfolded.push_back(value);
    return value;
  }

  /// Inserts one that the function has created, and that folding has no interest in.
  Value insert(Value value) {
    function_.insert(value, block_, before_);
    if (location_.line != 0) function_.setLocation(value, location_);
    return value;
  }

  Type typeOf(Value value) const { return function_.typeOf(value); }
  /// That number, in a float type too. Function::constant() takes a float's bits.
  Value constant(Type type, int64_t value) {
    return value != 0 && type.isFloatOrVector() && type.lane().isFloat()
               ? floatOf(type, value)
               : function_.signedConstant(type, value);
  }
  Value parameter(uint32_t index, Type type);
  /// Give it operands with Function::setPhiInputs().
  Value phi(Type type);

  Value unary(Opcode opcode, Value operand, uint8_t detail = 0) {
    return emit({opcode, detail, typeOf(operand), {operand}});
  }
  Value binary(Opcode opcode, Value left, Value right, uint8_t detail = 0) {
    return emit({opcode, detail, typeOf(left), {left, right}});
  }
  Value binary(Opcode opcode, Value left, int64_t right) {
    return binary(opcode, left, constant(typeOf(left), right));
  }
  /// The wrapped result, and whether it overflowed. Throws an Error unless both are integers of one
  /// type.
  std::pair<Value, Value> checked(Checked operation, Value left, Value right);
  /// `alignment` is a power of two.
  Value roundUp(Value value, int64_t alignment) {
    return binary(Opcode::And, binary(Opcode::Add, value, alignment - 1), -alignment);
  }
  /// A conversion to the operand's own type is the operand.
  Value convert(Opcode opcode, Value operand, Type to) {
    return typeOf(operand) == to ? operand : emit({opcode, 0, to, {operand}});
  }
  /// Truncates or extends an integer, whichever `to` needs.
  Value resize(Value operand, Type to, Extension extension);
  Value compare(Condition condition, Value left, Value right) {
    return emit(
        {Opcode::Compare, static_cast<uint8_t>(condition), typeOf(left).truth(), {left, right}});
  }
  Value compare(Condition condition, Value left, int64_t right) {
    return compare(condition, left, constant(typeOf(left), right));
  }
  Value compare(FloatCondition condition, Value left, Value right) {
    return emit(
        {Opcode::FCompare, static_cast<uint8_t>(condition), typeOf(left).truth(), {left, right}});
  }
  Value select(Value condition, Value ifTrue, Value ifFalse) {
    return emit({Opcode::Select, 0, typeOf(ifTrue), {condition, ifTrue, ifFalse}});
  }

  /// The same bits, as integers of the same shape.
  Value asIntegers(Value value) {
    return convert(Opcode::Bitcast, value, typeOf(value).withIntegerLanes());
  }

  // Vectors. These too take a scalar for a vector of one lane.

  Value splat(Value lane, unsigned lanes) {
    return convert(Opcode::Splat, lane, Type::vector(typeOf(lane), lanes));
  }
  Value vectorOf(std::span<const Value> lanes);
  Value extractLane(Value vector, unsigned lane);
  Value insertLane(Value vector, unsigned lane, Value value);
  /// `picks` must not point into the function.
  Value shuffle(Value first, Value second, std::span<const Pick> picks);
  /// `count` lanes from lane `first` on, of which those past the end hold anything.
  Value slice(Value vector, unsigned first, unsigned count);
  /// Of two vectors, or of two integers.
  Value concatenate(Value low, Value high);

  Value load(Type type, Value address, int32_t offset, Access access) {
    return emit({Opcode::Load, std::bit_cast<uint8_t>(access), type, {address}, offset});
  }
  Value store(Value address, int32_t offset, Value value, Access access) {
    return emit({Opcode::Store, std::bit_cast<uint8_t>(access), kVoid, {address, value}, offset});
  }
  /// MemCopy, MemMove or MemSet.
  Value fill(Opcode opcode, Value to, Value source, Value count, Access access) {
    return emit({opcode, std::bit_cast<uint8_t>(access), kVoid, {to, source, count}});
  }
  /// The address of a new variable in the frame.
  Value local(uint64_t bytes, uint32_t alignment) {
    return function_.address(function_.locals.add({bytes, alignment}));
  }

  /// Gives the call, whose value is the first result.
  Value call(Value callee, const Signature& signature, std::span<const Value> arguments,
             uint8_t flags = 0);
  /// Likewise. `type` is that of the first result, or void.
  Value assembly(InlineAssembly statement, std::span<const Value> inputs, Type type);
  /// A later result of `call`; ask for these before building anything else.
  Value result(Value call, uint32_t index, Type type);
  /// Calls a function of libc or libgcc whose parameters have the types of `arguments`.
  Value callRuntime(std::string_view name, std::span<const Type> results,
                    std::span<const Value> arguments, uint8_t flags = 0);
  Value callRuntime(std::string_view name, Type result, std::initializer_list<Value> arguments,
                    uint8_t flags = 0);

  // Exceptions. ir/exceptions.h shows how these fit together.

  /// Ends the block, directly after a call and its results.
  void invoke(Edge returned, Edge unwound);
  /// Likewise, and goes on in a new block for when the call returns.
  void unwindTo(BlockId pad);
  /// Gives the exception. Its result 1 is the selector.
  Value landingPad(Handler handler);
  void resume(Value exception);
  /// A call that throws `pointer`, and never returns.
  Value throwValue(Value pointer);
  /// The clause that takes what that throws.
  Clause thrownValues();
  /// Ends an exception that this clause took, and gives the pointer.
  Value catchValue(Value exception);

  /// Terminators keep all their edges, even on a constant, so that phis stay right.
  void jump(BlockId target);
  void branch(Value condition, Edge ifTrue, Edge ifFalse);
  /// Switch, JumpTable or IndirectJump.
  void multiway(Opcode opcode, Value operand, std::span<const Edge> edges,
                std::span<const uint64_t> words = {});
  void returnValues(std::span<const Value> values);
  void unreachable();

 private:
  /// `latest` is the last that the function has created.
  Value foldOrInsert(Value latest);
  Value floatOf(Type type, int64_t value);
  Value terminate(Opcode opcode, Value operand, std::span<const Edge> edges);

  Function& function_;
  BlockId block_ = kEntryBlock;
  Value before_;
  Location location_;
};

/// A plain access to an address that is a multiple of `alignment`.
constexpr Access aligned(uint64_t alignment) {
  const unsigned log2 = std::countr_zero(alignment);
  return {
      static_cast<uint8_t>(log2 < Access::kMaxAlignmentLog2 ? log2 : Access::kMaxAlignmentLog2)};
}

/// A plain access to a value of `type` at its natural alignment.
inline Access alignedFor(Type type, const Module& module) {
  return aligned(naturalAlignment(type, module.pointerType));
}

}  // namespace tenon
