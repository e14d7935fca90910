// Alias analysis. Two accesses are apart if
//
// - they lie at different constant offsets from one address;
// - they lie in different objects: locals, symbols, or what `restrict` parameters point to;
// - one lies in a *private* object, whose address goes nowhere but into the function's own
//   accesses;
// - or their types, as C gives them, cannot overlap.
#pragma once

#include <algorithm>

#include "tenon/ir/optimize/module_facts.h"

namespace tenon {

/// The bytes that an instruction reads or writes.
struct MemoryRange {
  static constexpr uint32_t kUnbounded = UINT32_MAX;
  Value base;
  int64_t offset = 0;
  uint32_t bytes = kUnbounded;
  AliasTag tag;

  bool covers(const MemoryRange& other) const {
    return base == other.base && bytes != kUnbounded && offset <= other.offset &&
           other.offset + other.bytes <= offset + bytes;
  }
};

/// Moves any constant offset out of `address`.
MemoryRange placeAt(Function& function, Value address, int64_t offset, uint32_t bytes,
                    AliasTag tag = {});
/// Of a Load or Store; what a MemCopy, MemMove or MemSet writes; or what a LifetimeMarker names.
MemoryRange placeOf(Function& function, Value access);
/// What a MemCopy or MemMove reads.
MemoryRange sourceOf(Function& function, Value copy);

inline bool isFill(const Instruction& instruction) {
  using enum Opcode;
  return instruction.is(MemCopy) | instruction.is(MemMove) | instruction.is(MemSet);
}

inline bool returnsStruct(const Signature& signature) {
  return std::ranges::count(signature.results, Passing::Struct, &Parameter::passing) != 0;
}
/// Whether a Return reads memory: the struct whose address it is given.
inline bool returnsStruct(const Function& function) { return returnsStruct(function.signature()); }

/// It holds while instructions are simplified, moved or removed, but not once calls are inlined.
class Aliases {
 public:
  Aliases(Function& function, const ModuleFacts& facts);

  bool mayOverlap(const MemoryRange& first, const MemoryRange& second) const;
  bool areInDifferentObjects(const MemoryRange& first, const MemoryRange& second) const {
    return areApart(objectOf(first.base), objectOf(second.base));
  }
  bool mayWrite(Value instruction, const MemoryRange& place) const;
  bool mayRead(Value instruction, const MemoryRange& place) const;
  /// Whether a load cannot fault, wherever it stands. The alignment that its `access` claims may
  /// hold only where it stood.
  bool isReadable(const MemoryRange& place, Access access) const;
  /// The local that it certainly lies in, or none.
  LocalId localOf(const MemoryRange& place) const;
  bool isPrivate(LocalId local) const { return !escapes_[local]; }
  /// Whether a callee might know the address of anything in the frame.
  bool isFrameExposed() const;

 private:
  struct Object {
    /// A stray address was made from a local's by plain arithmetic, and may point anywhere at all.
    enum class Kind : uint8_t { Unknown, Stray, Argument, Restricted, Local, Symbol };
    Kind kind = Kind::Unknown;
    uint32_t index = 0;
    bool operator==(const Object&) const = default;
  };

  /// An address that is more sums away from its object lets that escape. Simplifying may lengthen a
  /// chain a little, so questions look further.
  static constexpr int kLongestPrivateChain = 6;
  static constexpr int kLongestChain = 24;

  Object objectOf(Value address, int depth = kLongestChain) const;
  void noteEscapes(Value user);
  bool isPrivate(Object object) const;
  bool areApart(Object first, Object second) const;
  bool isConstant(Object object) const;

  Function& function_;
  const ModuleFacts& facts_;
  IdVector<LocalId, Flag> escapes_;
  Vector<Flag> parameterEscapes_;  ///< Empty if none is `restrict`.
};

}  // namespace tenon
