#include "tenon/ir/debug/describer.h"

#include "tenon/ir/debug/bindings.h"

namespace tenon {
namespace {

void placeEntry(Descriptions& descriptions, DebugId entry, Location location) {
  if (location.line == 0) return;
  descriptions.set(entry, dwarf::Attribute::File, location.file.index + 1);
  descriptions.set(entry, dwarf::Attribute::Line, location.line);
}

}  // namespace

Describer::Describer(Builder& builder, std::string_view name, DebugId result, Location location)
    : builder_(builder),
      view_(builder.function().view),
      descriptions_(builder.function().module->descriptions) {
  Function& function = builder.function();
  if (!function.module->keepsLocations) return;
  const DebugId entry = descriptions_.add(dwarf::Tag::Subprogram, name);
  descriptions_.set(entry, dwarf::Attribute::Type, result);
  descriptions_.setFlag(entry, dwarf::Attribute::Prototyped);
  if (!function.module->symbols[function.symbol].isModuleLocal())
    descriptions_.setFlag(entry, dwarf::Attribute::External);
  placeEntry(descriptions_, entry, location);
  location_.scope = view_.scopes.add({entry});
  locate(location);
  function.sourceLocation = location_;
}

void Describer::locate(Location location) {
  if (!location_.scope) return;
  location.scope = location_.scope;
  builder_.setLocation(location_ = location);
}

void Describer::openBlock() {
  if (!location_.scope) return;
  const DebugId outer = view_.scopes[location_.scope].entry;
  location_.scope =
      view_.scopes.add({descriptions_.add(dwarf::Tag::LexicalBlock, {}, outer), location_.scope});
  locate(location_);
}

void Describer::closeBlock() {
  if (!location_.scope) return;
  if (location_.scope == kRootScope) throw builder_.function().error("no block is open");
  location_.scope = view_.scopes[location_.scope].parent;
  locate(location_);
}

SourceVariableId Describer::add(dwarf::Tag tag, std::string_view name, DebugId type) {
  if (!location_.scope) return {};
  const DebugId entry = descriptions_.add(tag, name, view_.scopes[location_.scope].entry);
  descriptions_.set(entry, dwarf::Attribute::Type, type);
  placeEntry(descriptions_, entry, location_);
  return view_.variables.add({entry, location_.scope});
}

SourceVariableId Describer::addParameter(std::string_view name, DebugId type) {
  return add(dwarf::Tag::Parameter, name, type);
}

SourceVariableId Describer::addVariable(std::string_view name, DebugId type) {
  return add(dwarf::Tag::Variable, name, type);
}

void Describer::declare(SourceVariableId variable, Value address) {
  if (!variable) return;
  Function& function = builder_.function();
  const BoundValue source = boundValueOf(function, address);
  if (source.is(BoundValue::Kind::Local))
    view_.variables[variable].bytes = function.locals[source.local()].bytes - source.bits;
  tenon::bind(function, {variable, source, {}, {}, true, true}, builder_.block(),
              builder_.latest());
}

void Describer::bind(SourceVariableId variable, Value value) {
  Function& function = builder_.function();
  if (variable)
    tenon::bind(function, {variable, boundValueOf(function, value)}, builder_.block(),
                builder_.latest());
}

void describeData(Module& module, SymbolId symbol, std::string_view name, DebugId type) {
  if (!module.keepsLocations) return;
  Descriptions& descriptions = module.descriptions;
  const DebugId entry = descriptions.add(dwarf::Tag::Variable, name);
  descriptions.set(entry, dwarf::Attribute::Type, type);
  if (!module.symbols[symbol].isModuleLocal())
    descriptions.setFlag(entry, dwarf::Attribute::External);
  placeEntry(descriptions, entry, module.symbols[symbol].origin);
  descriptions[entry].symbol = symbol;
  descriptions[entry].unit = descriptions.unitCount + 1;
  module.symbols[symbol].description = entry;
}

}  // namespace tenon
