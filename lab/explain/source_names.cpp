// Finds what the source calls each value and local, and the text that it was written in.
#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "tenon/lab/explain/evidence.h"
#include "tenon/toolchain/system/files.h"

namespace tenon {
namespace {

using dwarf::Attribute;

/// Such as "corner.x"; or "table+8" where no one member is the fragment.
std::string pathTo(const Module& module, DebugId variable, Fragment fragment) {
  const Descriptions& all = module.descriptions;
  const unsigned word = module.pointerType.bytes();
  constexpr int kDeepestType = 30;
  std::string path(all.nameOf(variable));
  DebugId entry = variable;
  for (int depth = 0; depth < kDeepestType; ++depth) {
    if (fragment.bytes == 0 ||
        (fragment.offset == 0 && all.byteSizeOf(entry, word) == fragment.bytes))
      return path;
    DebugId inner;
    uint64_t start = 0;
    all.forEachChild(entry, [&](DebugId member) {
      const DebugAttribute* at = all.find(member, Attribute::MemberLocation);
      if (at != nullptr && at->value <= fragment.offset)
        std::tie(inner, start) = std::pair(member, at->value);
    });
    const DebugAttribute* type = all.find(entry, Attribute::Type);
    if (inner) {
      if (!all.nameOf(inner).empty()) path += fmt::format(".{}", all.nameOf(inner));
    } else if (type == nullptr) {
      break;
    } else if (inner = DebugId(type->value); all[entry].tag == dwarf::Tag::Array) {
      const uint64_t size = all.byteSizeOf(inner, word);
      if (size == 0) break;
      path += fmt::format("[{}]", fragment.offset / size);
      start = fragment.offset / size * size;
    }
    fragment.offset -= start;
    entry = inner;
  }
  return fmt::format("{}+{}", path, fragment.offset);
}

/// Inlining gives one value many names, of which the first are the function's own.
void addName(std::string& names, const std::string& name) {
  constexpr int kMostNames = 3;
  if (std::ranges::count(names, ',') + 1 == kMostNames ||
      fmt::format(" {},", names).contains(fmt::format(" {},", name)))
    return;
  names += (names.empty() ? "" : ", ") + name;
}

}  // namespace

SourceNames findSourceNames(const Unit& unit, const Evidence& evidence) {
  const Function& function = *unit.ir;
  const SourceView& view = function.view;
  std::vector<Binding> bindings(view.homes.begin(), view.homes.end());
  std::ranges::copy_if(view.bindings, std::back_inserter(bindings),
                       [](const Binding& each) { return static_cast<bool>(each.variable); });
  std::ranges::stable_sort(
      bindings, {}, [&](const Binding& each) { return view.variables[each.variable].scope; });

  SourceNames names;
  for (const Binding& binding : bindings) {
    const std::string name =
        pathTo(unit.module, view.variables[binding.variable].entry, binding.fragment);
    const bool isPlain = std::ranges::all_of(view.stepsOf(binding), [](ExpressionStep step) {
      return step.op == dwarf::Op::ZeroExtend || step.op == dwarf::Op::SignExtend;
    });
    if (name.empty()) continue;
    if (binding.source.is(BoundValue::Kind::Local) && binding.isAddress) {
      addName(names.locals[binding.source.local()], isPlain ? name : '&' + name);
    } else if (binding.source.is(BoundValue::Kind::Computed) && isPlain) {
      const std::string shown = binding.isAddress ? '&' + name : name;
      addName(names.values[binding.source.value()], shown);
      if (const VirtualId value = unit.machine.virtualOf[binding.source.value()])
        addName(names.webs[evidence.webOf(value)], shown);
    }
  }
  // Unoptimised code keeps each parameter in a local.
  for (const Value store : function.instructionsOf(kEntryBlock)) {
    if (!function[store].is(Opcode::Store)) continue;
    const Instruction& address = function[function[store].operands[0]];
    const Value stored = function[store].operands[1];
    if (address.is(Opcode::LocalAddress) && function[stored].is(Opcode::Parameter) &&
        names.locals.contains(address.local()) && unit.module.keepsVariablesInMemory)
      names.values.try_emplace(stored, names.locals[address.local()]);
  }
  return names;
}

std::vector<std::string> readSourceLines(const Function& function, std::span<const Input> inputs) {
  if (!function.sourceLocation.file) return {};
  const std::string& path = function.module->files[function.sourceLocation.file];
  const auto input = std::ranges::find_if(inputs, [&](const Input& each) {
    return each.source.name() == path || isSameRegularFile(each.source.name(), path);
  });
  // IR may name any file at all, and a page is for sharing.
  const Language language = languageOf(path);
  const bool isSource = language != Language::Unknown && language <= Language::CxxHeader;
  const std::string text = input != inputs.end() ? std::string(input->source.text())
                           : isSource && isSameRegularFile(path, path) ? readFile(path)
                                                                       : "";
  std::vector<std::string> lines;
  for (const auto part : std::views::split(text, '\n')) {
    std::string& line = lines.emplace_back(part.begin(), part.end());
    std::erase(line, '\r');
    for (size_t tab = 0; (tab = line.find('\t', tab)) != line.npos;)
      line.replace(tab, 1, 8 - tab % 8, ' ');
  }
  return lines;
}

}  // namespace tenon
