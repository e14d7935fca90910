#include "tenon/ir/optimize/aliases.h"

#include <algorithm>
#include <optional>

#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/passes/cost.h"

namespace tenon {
namespace {

using enum Opcode;

uint32_t countOf(const Function& function, const Instruction& fill) {
  const Instruction& count = function[function.resolve(fill.operands[2])];
  return count.is(Constant) ? std::min<uint64_t>(count.bits(), MemoryRange::kUnbounded)
                            : MemoryRange::kUnbounded;
}

/// Nothing, unless the outermost type of `inner` lies on the path of `outer`.
std::optional<bool> overlapsWithin(const AliasPath& outer, const AliasPath& inner) {
  const AliasPath::Step& wanted = inner.steps.front();
  const auto found = std::ranges::find(outer.steps, wanted.type, &AliasPath::Step::type);
  if (found == outer.steps.end()) return {};
  return found->offset == wanted.offset || found->type == outer.scalar ||
         wanted.type == inner.scalar;
}

bool typesMayOverlap(const Module& module, AliasTag first, AliasTag second) {
  if (!first || !second || first == second) return true;
  const AliasPath& one = module.aliasPaths[first];
  const AliasPath& other = module.aliasPaths[second];
  if (one.steps.back().type != other.steps.back().type)
    return true;  // Two languages, or two files.
  if (const auto answer = overlapsWithin(one, other)) return *answer;
  return overlapsWithin(other, one).value_or(false);
}

}  // namespace

MemoryRange placeAt(Function& function, Value address, int64_t offset, uint32_t bytes,
                    AliasTag tag) {
  address = function.resolve(address);
  if (const Instruction& sum = function[address]; sum.is(Add)) {
    const Instruction& addend = function[function.resolve(sum.operands[1])];
    if (addend.is(Constant) && fitsSigned(addend.signedValue(), 32)) {
      offset += addend.signedValue();
      address = function.resolve(sum.operands[0]);
    }
  }
  if (const Instruction& base = function[address];
      (base.is(Address) || base.is(LocalAddress)) && base.immediate != 0) {
    offset += base.immediate;
    address = base.is(Address) ? function.address(base.symbol()) : function.address(base.local());
  }
  return {address, offset, bytes, tag};
}

MemoryRange placeOf(Function& function, Value access) {
  const Instruction& instruction = function[access];
  const Value address = instruction.operands[0];
  if (instruction.is(Load) || instruction.is(Store)) {
    return placeAt(function, address, instruction.immediate, bytesAccessed(function, instruction),
                   instruction.aliasTag());
  }
  if (isFill(instruction)) return placeAt(function, address, 0, countOf(function, instruction));
  return {placeAt(function, address, 0, 0).base};
}

MemoryRange sourceOf(Function& function, Value copy) {
  return placeAt(function, function[copy].operands[1], 0, countOf(function, function[copy]));
}

Aliases::Aliases(Function& function, const ModuleFacts& facts)
    : function_(function), facts_(facts), escapes_(function.locals.size()) {
  bool hasObjects = std::ranges::any_of(function.parameterPromises, &ParameterPromise::isUnaliased);
  if (hasObjects) parameterEscapes_.resize(function.parameterPromises.size());
  for (const LocalId local : function.locals.ids()) {
    escapes_[local] = function.locals[local].references != 0;  // A collector sees those.
    hasObjects |= function.locals[local].bytes != 0;
  }
  if (!hasObjects) return;
  for (const Value value : function.instructions.ids()) {
    if (function[value].block) noteEscapes(value);
  }
}

void Aliases::noteEscapes(Value user) {
  const Instruction& instruction = function_[user];
  auto operands = function_.operands(user);
  if (instruction.is(Compare) || instruction.is(LifetimeMarker) || instruction.is(Query)) return;
  if (instruction.is(Load) || instruction.is(Store) || isFill(instruction)) {
    const bool copies = instruction.is(MemCopy) || instruction.is(MemMove);
    if (instruction.access().isPlain()) operands = operands.subspan(copies ? 2 : 1);
  } else if (instruction.is(Add) &&
             objectOf(user, kLongestPrivateChain).kind > Object::Kind::Stray) {
    operands = operands.subspan(1);
  }
  for (const Value operand : operands) {
    const Object object = objectOf(operand);
    if (object.kind == Object::Kind::Local) escapes_[LocalId(object.index)] = true;
    if (object.kind == Object::Kind::Restricted) parameterEscapes_[object.index] = true;
  }
}

Aliases::Object Aliases::objectOf(Value address, int depth) const {
  using enum Object::Kind;
  bool strays = false;
  for (; depth >= 0; --depth) {
    const Instruction& source = function_[function_.resolve(address)];
    switch (source.opcode) {
      case Add:
      case Sub:
        strays |=
            (source.detail & kWithinObject) == 0 && !function_[source.operands[1]].is(Constant);
        [[fallthrough]];
      case ThreadAddress: address = source.operands[0]; continue;
      case LocalAddress: return {strays ? Stray : Local, source.local().index};
      case Address:
        return strays || facts_.isAlias(source.symbol()) ? Object()
                                                         : Object{Symbol, source.symbol().index};
      case Opcode::Parameter: {
        const auto index = static_cast<uint32_t>(source.immediate);
        if (index < parameterEscapes_.size() && function_.parameterPromises[index].isUnaliased)
          return {strays ? Stray : Restricted, index};
        return strays ? Object() : Object{Argument, index};
      }
      default: return {};
    }
  }
  return {Stray};
}

bool Aliases::isPrivate(Object object) const {
  if (object.kind == Object::Kind::Local) return isPrivate(LocalId(object.index));
  return object.kind == Object::Kind::Restricted && !parameterEscapes_[object.index];
}

bool Aliases::isConstant(Object object) const {
  return object.kind == Object::Kind::Symbol &&
         facts_.constantAt(SymbolId(object.index)) != nullptr;
}

bool Aliases::areApart(Object first, Object second) const {
  using enum Object::Kind;
  if (first.kind > second.kind) std::swap(first, second);
  if (first == second || first.kind == Stray || second.kind == Stray) return false;
  if (first.kind == Unknown) return isPrivate(second);
  if (first.kind == Argument) return second.kind == Restricted || second.kind == Local;
  // Another module may give one object two names.
  return first.kind != Symbol || function_.hasPromises ||
         (facts_.dataAt(SymbolId(first.index)) != nullptr &&
          facts_.dataAt(SymbolId(second.index)) != nullptr);
}

bool Aliases::mayOverlap(const MemoryRange& first, const MemoryRange& second) const {
  if (first.base == second.base)
    return first.offset < second.offset + second.bytes &&
           second.offset < first.offset + first.bytes;
  return typesMayOverlap(*function_.module, first.tag, second.tag) &&
         !areInDifferentObjects(first, second);
}

bool Aliases::mayWrite(Value instruction, const MemoryRange& place) const {
  const Instruction& access = function_[instruction];
  if (!access.hasEffect() || access.has(trait::kTerminator) || access.is(Prefetch)) return false;
  if (access.is(Call) && (access.detail & call::kReadsOnly) != 0) return false;
  if (access.is(LifetimeMarker)) {
    // It may name its local by a pointer that is lost in phis.
    const Object object = objectOf(access.operands[0]);
    return !areApart(object, objectOf(place.base));
  }
  if ((access.is(Store) || isFill(access)) && access.access().isPlain()) {
    if (!mayOverlap(placeOf(function_, instruction), place)) return false;
    return !isConstant(objectOf(place.base));
  }
  const Object object = objectOf(place.base);
  return !(access.is(Call) && isPrivate(object)) && !isConstant(object);
}

bool Aliases::mayRead(Value instruction, const MemoryRange& place) const {
  const Instruction& access = function_[instruction];
  const bool isPlain = access.access().isPlain();
  if (access.is(Load) && isPlain) return mayOverlap(placeOf(function_, instruction), place);
  if (!access.hasEffect() || access.is(LifetimeMarker)) return false;
  if ((access.is(Store) || access.is(MemSet)) && isPlain) return false;
  if (isFill(access) && isPlain) return mayOverlap(sourceOf(function_, instruction), place);
  const Object object = objectOf(place.base);
  return !access.is(Call) || object.kind != Object::Kind::Local || !isPrivate(object);
}

bool Aliases::isReadable(const MemoryRange& place, Access access) const {
  const auto fitsIn = [&](uint64_t bytes, uint32_t alignment) {
    const auto offset = static_cast<uint64_t>(place.offset);
    return place.offset >= 0 && offset + place.bytes <= bytes &&
           ((offset | alignment) & lowMask(access.alignmentLog2)) == 0;
  };
  const Instruction& base = function_[place.base];
  if (base.is(LocalAddress)) {
    const Local& local = function_.locals[base.local()];
    return fitsIn(local.bytes, local.alignment);
  }
  if (base.is(Opcode::Parameter) && size_t(base.immediate) < function_.parameterPromises.size()) {
    const ParameterPromise& promise = function_.parameterPromises[base.immediate];
    return fitsIn(promise.readableBytes, promise.alignment);
  }
  const Data* data = base.is(Address) ? facts_.dataAt(base.symbol()) : nullptr;
  return data != nullptr && fitsIn(data->size, function_.module->symbols[data->symbol].alignment);
}

LocalId Aliases::localOf(const MemoryRange& place) const {
  const Object object = objectOf(place.base);
  return object.kind == Object::Kind::Local ? LocalId(object.index) : LocalId();
}

bool Aliases::isFrameExposed() const {
  // A struct that a call gives lies in the frame too, though no local stands for it yet.
  const auto givesStruct = [&](Value value) { return returnsStruct(function_.signatureOf(value)); };
  return std::ranges::count(escapes_, true) != 0 ||
         std::ranges::any_of(instructionsWith(function_, {Call}), givesStruct);
}

}  // namespace tenon
