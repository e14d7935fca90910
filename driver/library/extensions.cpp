#include "tenon/driver/library/extensions.h"

#include <fmt/core.h>

#include <algorithm>

#include "tenon/ir/passes/passes.h"
#include "tenon/ir/support/error.h"
#include "tenon/ir/text/text.h"
#include "tenon/pipeline/passes.h"
#include "tenon/regalloc/allocators/allocators.h"
#include "tenon/targets/emit/dump.h"

namespace tenon {
namespace {

/// A name must survive a command line, and a list in `tenon compare`.
void checkNewName(const std::string& name, bool isTaken) {
  const auto isPlain = [](unsigned char each) {
    return std::isalnum(each) != 0 || each == '-' || each == '_';
  };
  if (name.size() < 2 || name.front() == '-' || !std::ranges::all_of(name, isPlain)) {
    throw Error(fmt::format(
        "'{}' cannot name an extension; use two or more letters, digits, - and _", name));
  }
  if (isTaken) throw Error(fmt::format("the name '{}' is taken", name));
}

template <class T>
void addTo(Choices<T>& choices, std::string name, T value) {
  checkNewName(name, std::ranges::count(choices, name, &Choices<T>::value_type::first) != 0);
  choices.emplace_back(std::move(name), std::move(value));
}

constexpr const char* kPrintingPass = "print after";

std::string hyphenated(std::string name) {
  std::ranges::replace(name, ' ', '-');
  return name;
}

bool isSelected(const Unit& unit) { return unit.machine.source != nullptr; }
bool isExpanded(const Unit& unit) { return !unit.code.operations.empty(); }

std::string textOf(const Unit& unit) {
  if (!isSelected(unit)) return printFunction(*unit.ir);
  if (!isExpanded(unit)) return dumpMachineFunction(unit.machine, unit.target);
  CodeList copy = unit.code;  // Printing relaxes branches.
  return printAssembly(copy, unit.target, unit.number);
}

}  // namespace

Extensions::Extensions()
    : allocators_{{"linear-scan", {}},
                  {"classic", allocateByClassicScan},
                  {"coloring", allocateByColoring},
                  {"stack", allocateOnStack}},
      savePolicies_{{"dataflow", {}}, {"simple", {}}} {}

void Extensions::addAllocator(std::string name, Allocator allocator) {
  addTo(allocators_, std::move(name), std::move(allocator));
}

void Extensions::addSavePolicy(std::string name, SavePolicy policy) {
  addTo(savePolicies_, std::move(name), std::move(policy));
}

void Extensions::addPass(ExtraPass pass) {
  checkNewName(pass.name, std::ranges::count(passes_, pass.name, &ExtraPass::name) != 0);
  passes_.push_back(std::move(pass));
}

ExtraPass irPass(std::string name, std::function<void(Function&)> run, std::string after) {
  const auto runOnUnit = [name, run = std::move(run)](Unit& unit) {
    if (isSelected(unit))
      throw Error(fmt::format("the IR pass '{}' must come before 'select'", name));
    run(*unit.ir);
    if (!unit.flow) return;
    tidyControlFlow(*unit.ir);
    unit.flow.emplace(*unit.ir);
    unit.uses = removeDeadCode(*unit.ir);
  };
  return {std::move(name), std::move(after), runOnUnit};
}

ExtraPass machinePass(std::string name, std::function<void(MachineFunction&)> run,
                      std::string after) {
  const auto runOnUnit = [name, run = std::move(run)](Unit& unit) {
    if (!isSelected(unit) || isExpanded(unit)) {
      throw Error(
          fmt::format("the machine pass '{}' must come between 'select' and 'expand'", name));
    }
    run(unit.machine);
  };
  return {std::move(name), std::move(after), runOnUnit};
}

void printAfter(CompileOptions& options, const std::string& pass,
                const std::function<void(const std::string&)>& write) {
  std::vector<Pass> passes = passesFor(options);
  passes.pop_back();  // It makes the output.
  std::vector<ExtraPass>& extras = options.extraPasses;
  const size_t before = extras.size();
  std::string names;
  for (const Pass& each : passes) {
    if (each.name == kPrintingPass) continue;
    const std::string name = hyphenated(each.name);
    names += name + ", ";
    if (pass != "all" && hyphenated(pass) != name) continue;
    const auto print = [name, write](Unit& unit) {
      write(fmt::format("; after {}\n{}", name, textOf(unit)));
    };
    const auto extra = std::ranges::find(extras, each.name, &ExtraPass::name);
    if (extra == extras.end()) {
      extras.insert(extras.begin(), {kPrintingPass, each.name, print});
    } else {
      extras.insert(extra + 1, {kPrintingPass, extra->after, print});
    }
  }
  if (extras.size() == before)
    throw UsageError(fmt::format("no pass '{}' runs; choose from {}all", pass, names));
}

}  // namespace tenon
