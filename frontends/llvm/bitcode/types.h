// A file's table of types, to which all its records refer by number.
#pragma once

#include <deque>
#include <unordered_map>

#include "tenon/frontends/llvm/bitcode/bitstream.h"
#include "tenon/frontends/llvm/translate/types.h"

namespace tenon::ll::bc {

class TypeList : public TypeTable {
 public:
  using TypeTable::TypeTable;
  void read(Block block, Place& in);

  /// The table also has the types that only declarations use, so one is refused only here.
  [[gnu::always_inline]] LlType at(const Place& in, uint64_t id) const {
    if (id >= list_.size() || isRefused(list_[id])) refuse(in, id);
    return list_[id];
  }
  LlType sizedAt(const Place& in, uint64_t id) const {
    const LlType type = at(in, id);
    if (!type.isScalar()) requireSize(in, in.position(), type);
    return type;
  }
  LlType functionAt(const Place& in, uint64_t id) const;
  /// Adds the type of a global's address, which the file need not list, and gives its number.
  uint32_t addPointer() {
    list_.push_back(pointer_);
    return list_.size() - 1;
  }
  /// Void if it is refused.
  LlType peek(uint64_t id) const {
    return id < list_.size() && !isRefused(list_[id]) ? list_[id] : LlType();
  }

 private:
  /// Such a type is a void whose index, less one, gives its name.
  static bool isRefused(LlType type) { return type.is(LlType::Kind::Void) && type.index != 0; }
  LlType refused(std::string name);
  [[noreturn, gnu::noinline]] void refuse(const Place& in, uint64_t id) const;
  LlType memberNumbered(uint64_t id);
  void define(LlType type, const Place& in);
  LlType decode(TypeCode code, Operands<uint64_t> record, Place& in);
  LlType compose(LlType::Kind kind, Composite composite, Operands<uint64_t> members, Place& in);

  Vector<LlType> list_;
  /// The composite of each struct that is used before it is defined, as typed pointers allow.
  std::unordered_map<uint64_t, uint32_t> awaited_;
  std::deque<std::string> names_;
  std::string nextName_;
};

}  // namespace tenon::ll::bc
