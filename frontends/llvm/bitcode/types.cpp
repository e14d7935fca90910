#include "tenon/frontends/llvm/bitcode/types.h"

#include <fmt/core.h>

namespace tenon::ll::bc {

void TypeList::read(Block block, Place& in) {
  defersLayout_ = true;
  while (block.nextRecord()) {
    const auto code = block.code<TypeCode>();
    Operands record = block.operands();
    if (code == TypeCode::Name) {
      nextName_ = record.takeRest();
    } else if (code != TypeCode::Count) {
      define(decode(code, record, in), in);
    }
  }
  defersLayout_ = false;
  // From the last, which holds the others, so that layOut() sees how deep they are.
  for (size_t id = list_.size(); id-- > 0;) layOut(in, list_[id]);
}

LlType TypeList::memberNumbered(uint64_t id) {
  if (id < list_.size()) return list_[id];
  const auto [entry, isNew] = awaited_.try_emplace(id, composites_.size());
  if (isNew) composites_.push_back({.isOpaque = true, .name = "?"});
  return {.kind = LlType::Kind::Struct, .index = entry->second};
}

void TypeList::define(LlType type, const Place& in) {
  const auto awaited = awaited_.find(list_.size());
  if (awaited != awaited_.end() && !isRefused(type)) {
    if (!type.is(LlType::Kind::Struct)) in.failDamaged("a type is used before it is defined");
    composites_[awaited->second] = composites_[type.index];
    type.index = awaited->second;
  }
  list_.push_back(type);
}

LlType TypeList::decode(TypeCode code, Operands<uint64_t> record, Place& in) {
  using enum TypeCode;
  using Kind = LlType::Kind;
  const auto takeName = [&]() -> std::string_view {
    return names_.emplace_back(nextName_.empty() ? std::to_string(list_.size())
                                                 : std::exchange(nextName_, {}));
  };
  switch (code) {
    case Void: return {};
    case Half: return LlType::of(kF16);
    case Float: return LlType::of(kF32);
    case Double: return LlType::of(kF64);
    case X87: return LlType::of(kF80);
    case Quad: return LlType::of(kF128);
    case Label: return {.kind = Kind::Label};
    case Metadata: return {.kind = Kind::Metadata};
    case Integer: {
      const uint64_t bits = record.take();
      return bits - 1 < Type::kMaxIntegerBits ? LlType::of(Type::integer(bits))
                                              : refused(fmt::format("type 'i{}'", bits));
    }
    case TypedPointer: record.take(); [[fallthrough]];
    case Pointer:
      return record.takeIfAny() == 0 ? pointer_ : refused("pointer qualifier 'addrspace'");
    case Array: {
      const uint64_t count = record.take();
      return compose(Kind::Array, {.count = count}, {in, record.take(1)}, in);
    }
    case Vector: {
      const uint64_t count = record.take();
      const LlType lane = record.takeFrom(list_);
      if (isRefused(lane)) return lane;
      if (record.takeIfAny() != 0) return refused("type 'vscale'");
      if (!lane.isScalar() || count == 0) in.failDamaged("a vector holds no scalars");
      if (count > kMaxParts) return refused(fmt::format("a vector of over {} lanes", kMaxParts));
      return {lane.scalar, Kind::Vector, lane.isPointer, static_cast<uint32_t>(count)};
    }
    case Opaque: return compose(Kind::Struct, {.isOpaque = true, .name = takeName()}, {in, {}}, in);
    case Struct:
    case NamedStruct: {
      Composite composite{.isPacked = record.take() != 0};
      composite.count = record.size();
      if (code == NamedStruct) composite.name = takeName();
      return compose(Kind::Struct, composite, record, in);
    }
    case Function: {
      const bool isVariadic = record.take() != 0;
      if (record.empty()) in.failDamaged("a function's type has no result");
      return compose(Kind::Function, {.count = record.size() - 1, .isVariadic = isVariadic}, record,
                     in);
    }
    case DoubleDouble: return refused("type 'ppc_fp128'");
    case Mmx: return refused("type 'x86_mmx'");
    case Token: return refused("type 'token'");
    case BrainFloat: return refused("type 'bfloat'");
    case Amx: return refused("type 'x86_amx'");
    case Target: return refused(fmt::format("type 'target(\"{}\")'", takeName()));
    default: return refused(fmt::format("type number {}", static_cast<uint32_t>(code)));
  }
}

LlType TypeList::compose(LlType::Kind kind, Composite composite, Operands<uint64_t> members,
                         Place& in) {
  pending_.clear();
  while (!members.empty()) {
    const LlType member = memberNumbered(members.take());
    if (isRefused(member)) return member;
    if (kind == LlType::Kind::Function ? member.is(kind) : !member.isData())
      in.failDamaged("a type has an impossible member");
    pending_.push_back({member});
  }
  return add(in, kind, composite, 0);
}

LlType TypeList::refused(std::string name) {
  names_.push_back(std::move(name));
  return {.index = static_cast<uint32_t>(names_.size())};
}

void TypeList::refuse(const Place& in, uint64_t id) const {
  if (id >= list_.size()) in.failDamaged("a type is not defined");
  in.fail(names_[list_[id].index - 1] + " is not supported");
}

LlType TypeList::functionAt(const Place& in, uint64_t id) const {
  const LlType type = at(in, id);
  if (!type.is(LlType::Kind::Function)) in.failDamaged("a callee's type is not a function's");
  return type;
}

}  // namespace tenon::ll::bc
