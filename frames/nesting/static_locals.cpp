#include "tenon/frames/nesting/static_locals.h"

#include <fmt/core.h>

#include <algorithm>

#include "tenon/ir/analysis/calls.h"
#include "tenon/ir/analysis/flow_graph.h"
#include "tenon/ir/debug/bindings.h"
#include "tenon/ir/library_names.h"
#include "tenon/ir/passes/passes.h"

namespace tenon {
namespace {

/// Code reaches data through 32-bit offsets, and the program's own data needs room too.
constexpr uint64_t kMostStaticBytes = uint64_t{1} << 28;

/// Whether libc, libgcc or the code that Tenon generates may call a function of this name, though
/// no call in the module shows it. A program may bring its own `malloc` or `memcpy`.
bool isCalledUnseen(std::string_view name) {
  constexpr auto kUsedByLibc = std::to_array<std::string_view>(
      {"abort", "aligned_alloc", "bcmp", "calloc", "free", "malloc", "memalign", "memcmp",
       "posix_memalign", "raise", "realloc", "strlen"});
  return mayBeLibraryName(name) || name.starts_with('_') ||
         std::ranges::count(kUsedByLibc, name) != 0;
}

/// Direct calls, in the shape that FlowGraph reads. Function n is block n + 1, and block 0 leads
/// to them all.
struct DirectCalls {
  struct Node {
    std::vector<Edge> callees;
    bool isAddressTaken = false;
    bool runsOnce = false;
    bool hasLocals = false;
  };
  IdVector<BlockId, Node> blocks;

  std::span<const Edge> edges(BlockId block) const { return blocks[block].callees; }
};

DirectCalls findDirectCalls(Module& module) {
  DirectCalls calls;
  calls.blocks.resize(module.functions.size() + 1);
  IdVector<SymbolId, BlockId> nodes(module.symbols.size());
  for (size_t i = 0; i < module.functions.size(); ++i) {
    nodes[module.functions[i].symbol] = BlockId(i + 1);
    calls.blocks[kEntryBlock].callees.push_back({BlockId(i + 1)});
  }
  const auto nodeOf = [&](SymbolId symbol) {
    return symbol.index < nodes.size() ? nodes[symbol] : BlockId();
  };
  std::vector<Mention> mentions;
  for (const Definition& definition : module.functions) {
    const Function body = module.bodyOf(definition);
    DirectCalls::Node& node = calls.blocks[nodes[definition.symbol]];
    node.runsOnce = body.runsOnce;
    node.hasLocals = !body.locals.empty();
    mentions.clear();
    findMentions(body, mentions);
    for (const auto [symbol, kind] : mentions) {
      if (!nodeOf(symbol)) continue;
      node.callees.push_back({nodeOf(symbol)});
      calls.blocks[nodeOf(symbol)].isAddressTaken |= kind == Mention::Kind::Address;
    }
  }
  module.forEachAddressInData([&](SymbolId symbol) {
    if (nodeOf(symbol)) calls.blocks[nodeOf(symbol)].isAddressTaken = true;
  });
  return calls;
}

/// Kosaraju: in reverse postorder, what reaches a node and is not yet claimed is its component.
IdVector<BlockId, Flag> findRecursive(const FlowGraph& graph) {
  IdVector<BlockId, Flag> isRecursive(graph.blockCount());
  IdVector<BlockId, BlockId> components(graph.blockCount());
  std::vector<BlockId> pending;
  for (const BlockId first : graph.order()) {
    if (components[first]) continue;
    components[first] = first;
    for (pending.push_back(first); !pending.empty();) {
      const BlockId node = pending.back();
      pending.pop_back();
      for (const BlockId caller : graph.predecessors(node)) {
        if (!components[caller]) {
          components[caller] = first;
          pending.push_back(caller);
        }
        if (components[caller] == first) isRecursive[node] = true;
      }
    }
  }
  return isRecursive;
}

/// For each function, the one function that runs once at which all its calls start. Block 0 stands
/// for several, or for outside code.
IdVector<BlockId, BlockId> findOrigins(const Module& module, const DirectCalls& calls,
                                       const FlowGraph& graph, const Surroundings& surroundings) {
  IdVector<BlockId, BlockId> origins(graph.blockCount());
  IdVector<BlockId, Flag> isRoot(graph.blockCount());
  std::vector<BlockId> pending;
  for (size_t i = 0; i < module.functions.size(); ++i) {
    const BlockId node(i + 1);
    const Symbol& symbol = module.symbols[module.functions[i].symbol];
    const bool isCalled = graph.predecessors(node).size() > 1;
    const bool isHidden = !calls.blocks[node].isAddressTaken && !symbol.isKept;
    isRoot[node] = calls.blocks[node].runsOnce ||
                   (surroundings.isClosed() && symbol.name == "main" && isHidden && !isCalled);
    const bool isOpen = !isHidden || !isCalled || surroundings.mayName(symbol) ||
                        (!symbol.isModuleLocal() && isCalledUnseen(symbol.name));
    if (!isRoot[node] && !isOpen) continue;
    origins[node] = isRoot[node] ? node : kEntryBlock;
    pending.push_back(node);
  }
  while (!pending.empty()) {
    const BlockId caller = pending.back();
    pending.pop_back();
    for (const BlockId callee : graph.successors(caller)) {
      const bool isFirst = !origins[callee] || origins[callee] == origins[caller];
      const BlockId origin = isFirst ? origins[caller] : kEntryBlock;
      if (isRoot[callee] || origin == origins[callee]) continue;
      origins[callee] = origin;
      pending.push_back(callee);
    }
  }
  return origins;
}

/// Gives whether it moved any. A local with references stays, where stack maps can find it.
bool moveLocals(Function& body, uint64_t& room) {
  body.resolveAliases();
  Function promoted = body;
  promoteLocals(promoted);
  IdVector<LocalId, SymbolId> symbols(body.locals.size());
  bool hasMoved = false;
  for (const Value value : promoted.instructions.ids()) {
    if (!promoted[value].block || promoted[value].is(Opcode::LifetimeMarker)) continue;
    for (const Value operand : promoted.operands(value)) {
      if (!promoted[operand].is(Opcode::LocalAddress)) continue;
      const LocalId id = promoted[operand].local();
      Local& local = body.locals[id];
      if (symbols[id] || local.isGuard || local.references != 0 || local.bytes > room) continue;
      room -= local.bytes;
      symbols[id] = addStaticLocal(body, id);
      local = {0, 1};
      hasMoved = true;
    }
  }
  for (const Value value : body.instructions.ids()) {
    if (!body[value].block) continue;
    for (size_t i = 0; i < body.operands(value).size(); ++i) {
      const Instruction source = body[body.operands(value)[i]];
      if (!source.is(Opcode::LocalAddress) || !symbols[source.local()]) continue;
      const Value address = body.address(symbols[source.local()], source.immediate);
      body.operands(value)[i] = address;
    }
  }
  relocateLocals(body, [&](Binding& binding) {
    if (const SymbolId symbol = symbols[binding.source.local()])
      binding.source = {BoundValue::Kind::Symbol, body.pointerType(), symbol.index,
                        binding.source.bits};
  });
  return hasMoved;
}

}  // namespace

SymbolId addStaticLocal(const Function& function, LocalId local) {
  Module& module = *function.module;
  const Local& shape = function.locals[local];
  const SymbolId symbol = module.addInternal(
      fmt::format("{}.local{}", module.symbols[function.symbol].name, local.index),
      SymbolKind::Data);
  module.symbols[symbol].alignment = shape.alignment;
  if (shape.references != 0) module.symbols[symbol].section = kRootsSection;
  module.data.push_back({symbol, std::max<uint64_t>(shape.bytes, 1)});
  return symbol;
}

void makeLocalsStatic(Module& module, const Surroundings& surroundings) {
  const DirectCalls calls = findDirectCalls(module);
  const FlowGraph graph(calls);
  const auto isRecursive = findRecursive(graph);
  const auto origins = findOrigins(module, calls, graph, surroundings);
  uint64_t room = kMostStaticBytes;
  for (size_t i = 0; i < module.functions.size(); ++i) {
    const BlockId node(i + 1);
    const bool isSafe = origins[node] && origins[node] != kEntryBlock && !isRecursive[node];
    if (!isSafe || !calls.blocks[node].hasLocals) continue;
    Function body = module.bodyOf(module.functions[i]);
    if (moveLocals(body, room)) module.functions[i].source = storedBody(std::move(body));
  }
}

}  // namespace tenon
