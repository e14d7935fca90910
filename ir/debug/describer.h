// Lets a front end describe a function's blocks and variables to debuggers, as it builds the code.
//
//   Describer describer(builder, "area", types.scalar(kI32), location);
//   describer.declare(describer.addParameter("width", types.scalar(kI32)), addressOfWidth);
//   describer.bind(describer.addVariable("half", types.scalar(kI32)), half);
//
// It does nothing unless the module `keepsLocations`.
#pragma once

#include "tenon/ir/builder.h"

namespace tenon {

class Describer {
 public:
  /// Describes the builder's function, which stands at `location` and gives a `result`.
  Describer(Builder& builder, std::string_view name, DebugId result, Location location);

  /// Later instructions and variables come from there, in the current block.
  void locate(Location location);
  void openBlock();
  void closeBlock();

  /// In their order, and before any variable.
  SourceVariableId addParameter(std::string_view name, DebugId type);
  SourceVariableId addVariable(std::string_view name, DebugId type);
  /// It lives at `address` from now on. Only such a variable can be changed by a debugger.
  void declare(SourceVariableId variable, Value address);
  /// It has this value from the builder's position on.
  void bind(SourceVariableId variable, Value value);

 private:
  SourceVariableId add(dwarf::Tag tag, std::string_view name, DebugId type);

  Builder& builder_;
  SourceView& view_;
  Descriptions& descriptions_;
  Location location_;  ///< Has no scope if nothing is described.
};

/// Describes the data `symbol` as a variable, if the module `keepsLocations`.
void describeData(Module& module, SymbolId symbol, std::string_view name, DebugId type);

}  // namespace tenon
