// The table of passes that takes one function from its source to its output.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "tenon/ir/analysis/control_flow.h"
#include "tenon/ir/analysis/uses.h"
#include "tenon/pipeline/conventions/module_conventions.h"
#include "tenon/pipeline/pipeline.h"
#include "tenon/regalloc/allocate.h"
#include "tenon/targets/debug/function_description.h"
#include "tenon/targets/emit/assembler.h"

namespace tenon {

class Glue;

/// What is kept of a function once it is compiled: its code, or text.
struct FunctionOutput {
  FunctionCode& code;
  std::string& text;
  FunctionDescription* description;  ///< Null unless the module keeps locations.
};

/// One function on its way through the passes. Each fills in what later ones read.
struct Unit {
  Module& module;
  const CompileOptions& options;
  const Target& target;
  const ModuleConventions& conventions;
  uint32_t number;  ///< Its index in Module::functions.
  FunctionOutput output;
  Glue* glue = nullptr;  ///< Null unless the system is an imagined one.

  std::optional<Function> ir;
  std::optional<ControlFlow> flow;
  UseCounts uses;
  std::vector<Value> references;
  MachineFunction machine;
  Decisions* decisions = nullptr;  ///< If set, allocation records its reasons there.
  RegisterBudget budget;
  std::unique_ptr<Frame> frame;
  std::optional<Points> points;
  std::unique_ptr<VariableFlow> variables;
  Vector<BlockId> order;
  CodeList code;

  const Convention& convention() const { return conventions.ofFunction(*ir); }
};

struct Pass {
  enum class Leaves : uint8_t { Ssa, Machine };

  std::string name;
  Leaves leaves;
  std::function<void(Unit&)> run;
};

/// The passes that `options` call for, in order. The last makes the output.
std::vector<Pass> passesFor(const CompileOptions& options);

}  // namespace tenon
