// The records of one function's instructions, decoded into an array that can be read in any order.
#pragma once

#include "tenon/frontends/llvm/bitcode/attributes.h"

namespace tenon::ll::bc {

class Record {
 public:
  explicit Record(const uint32_t* words) : words_(words) {}

  Code code() const { return static_cast<Code>(*words_ & kLastCode); }
  std::span<const uint32_t> operands() const { return {words_ + 1, *words_ >> kCodeBits}; }
  Record next() const { return Record(words_ + 1 + (*words_ >> kCodeBits)); }
  /// False for the one that follows the last.
  explicit operator bool() const { return *words_ != 0; }
  bool isCall() const {
    return code() == Code::Call || code() == Code::Invoke || code() == Code::CallBranch;
  }
  /// Such a record follows its instruction.
  bool isForDebuggers() const { return kIsForDebuggers[*words_ & kLastCode]; }

  /// The first word has the code, and above it the number of operands.
  static constexpr uint32_t kCodeBits = 7, kLastCode = (1 << kCodeBits) - 1;

 private:
  static constexpr auto kIsForDebuggers = [] {
    std::array<bool, kLastCode + 1> table{};
    for (uint32_t code = uint32_t(Code::DebugValue); code <= uint32_t(Code::LastDebug); ++code)
      table[code] = true;
    table[uint32_t(Code::Location)] = table[uint32_t(Code::SameLocation)] = true;
    return table;
  }();

  const uint32_t* words_;
};

class Records {
 public:
  Records() = default;
  /// Leaves out those for debuggers unless it `keepsLocations`.
  Records(Block block, Place& in, bool keepsLocations);

  explicit operator bool() const { return !words_.empty(); }
  Record first() const { return Record(words_.data()); }

  uint32_t count = 0;
  Extent attachments;
  Extent names;

 private:
  Vector<uint32_t> words_;
};

/// Which operands of an instruction are values: `count` of them, from `first` on, with `gap` others
/// between.
struct Shape {
  static constexpr uint8_t kAll = UINT8_MAX;
  uint8_t count = 0;
  bool hasValue = false;
  uint8_t first = 0;
  bool isSecondUntyped = false;  ///< It has no type after it, even if it is defined later.
  uint8_t gap = 0;
};
/// Calls and phis have rules of their own.
inline constexpr auto kShapes = [] {
  using enum Code;
  std::array<Shape, Record::kLastCode + 1> shapes;
  const auto set = [&](std::initializer_list<Code> codes, Shape shape) {
    for (const Code code : codes) shapes[static_cast<size_t>(code)] = shape;
  };
  set({Cast, Load, AtomicLoad, ExtractValue, Negate, Freeze}, {1, true});
  set({Binary, Compare, Shuffle, ExtractElement, InsertValue, AtomicUpdate}, {2, true});
  set({InsertElement, Select}, {3, true, 0, true});
  set({CompareExchange}, {3, true});
  set({ElementPointer}, {Shape::kAll, true, 2});
  set({LandingPad}, {Shape::kAll, true, 4, false, 1});
  set({VaArg}, {1, true, 1});
  set({Alloca, Phi}, {0, true});
  set({Store, AtomicStore}, {2});
  set({Return, Resume}, {1});
  set({Branch}, {1, false, 2});
  set({Switch, IndirectBranch}, {1, false, 1});
  set({Bundle}, {Shape::kAll, false, 1});
  return shapes;
}();

class File;
bool hasValue(Record instruction, const File& file, const Place& in);

/// The operands of a call, an invoke or a callbr, up to its callee.
struct CallHead {
  CallHead(Code code, Operands<uint32_t>& record, const File& file);

  const AttributeList& attributes;
  uint32_t convention = 0;
  uint8_t flags = 0;  ///< call::Flags
  bool forbidsTail = false;
  std::span<const uint32_t> successors;  ///< For a callbr, without the first.
  uint32_t fallThrough = 0;
  uint32_t type = 0;
};

}  // namespace tenon::ll::bc
