#include "tenon/pipeline/ipra/call_graph.h"

#include <algorithm>

#include "tenon/ir/analysis/calls.h"
#include "tenon/pipeline/schedule.h"

namespace tenon {

bool isFinal(const Symbol& symbol, const Surroundings& surroundings) {
  return surroundings.isFinal(symbol) && symbol.comdat.empty() && symbol.section.empty();
}

CallGraph::CallGraph(Module& module, const Surroundings& surroundings, bool followsPointers,
                     unsigned threads, const std::function<bool(const Definition&)>& isAwaited)
    : nodes_(module.functions.size()), finalFunctions_(module.symbols.size()) {
  for (const FunctionId id : nodes_.ids()) {
    const SymbolId symbol = module.functions[id.index].symbol;
    if (isAwaited ? isAwaited(module.functions[id.index])
                  : isFinal(module.symbols[symbol], surroundings))
      finalFunctions_[symbol] = id;
    nodes_[id].hasBlindCallers = module.symbols[symbol].isKept;
    nodes_[id].size = module.functions[id.index].size;
  }
  module.forEachAddressInData([&](SymbolId symbol) {
    if (const FunctionId id = finalFunctions_[symbol]) nodes_[id].hasBlindCallers = true;
  });
  if (followsPointers) findTables(module, surroundings);
  std::vector<std::vector<Mention>> mentions(nodes_.size());
  Schedule schedule(nodes_.size(), nullptr, threads);
  runScheduled(module, schedule, threads, [&](FunctionId id) {
    const Definition& definition = module.functions[id.index];
    if (!definition.source->listMentions(definition.index, mentions[id.index]))
      findMentions(module.bodyOf(definition), mentions[id.index]);
  });
  for (const FunctionId id : nodes_.ids()) addCallees(id, mentions[id.index]);
  orderCalleesFirst();
}

void CallGraph::findTables(const Module& module, const Surroundings& surroundings) {
  constexpr size_t kMostEntries = 256;
  const auto isPlain = [&](const DataAddress& entry) {
    return !entry.minus && entry.addend == 0 && finalFunctionAt(entry.symbol);
  };
  tables_.resize(module.symbols.size());
  for (const Data& data : module.data) {
    if (data.isConstant && !data.addresses.empty() && data.addresses.size() <= kMostEntries &&
        isFinal(module.symbols[data.symbol], surroundings) &&
        std::ranges::all_of(data.addresses, isPlain) &&
        std::ranges::all_of(data.bytes, [](uint8_t byte) { return byte == 0; })) {
      tables_[data.symbol] = data.addresses;
    }
  }
}

void CallGraph::addCallees(FunctionId caller, std::span<const Mention> mentions) {
  const auto first = static_cast<uint32_t>(callees_.size());
  for (const auto [symbol, kind] : mentions) {
    for (const DataAddress& entry : tableAt(symbol))
      callees_.push_back(finalFunctionAt(entry.symbol));
    const FunctionId id = finalFunctionAt(symbol);
    if (!id) continue;
    ++nodes_[id].mentions;
    nodes_[id].hasBlindCallers |= kind == Mention::Kind::Address;
    nodes_[id].isTailCalled |= kind == Mention::Kind::LastCall;
    if (kind != Mention::Kind::Address || !tables_.empty()) callees_.push_back(id);
  }
  std::sort(callees_.begin() + first, callees_.end());
  callees_.erase(std::unique(callees_.begin() + first, callees_.end()), callees_.end());
  nodes_[caller].callees = {first, static_cast<uint32_t>(callees_.size() - first)};
}

void CallGraph::orderCalleesFirst() {
  enum class State : uint8_t { Unseen, Open, Finished };
  struct Visit {
    FunctionId function;
    uint32_t next = 0;
    uint32_t kept = 0;
  };
  IdVector<FunctionId, State> states(nodes_.size(), State::Unseen);
  std::vector<Visit> path;
  const auto open = [&](FunctionId function) {
    if (states[function] != State::Unseen) return;
    states[function] = State::Open;
    path.push_back({function});
  };
  order_.reserve(nodes_.size());
  for (const FunctionId root : nodes_.ids()) {
    for (open(root); !path.empty();) {
      Visit& visit = path.back();
      Slice& callees = nodes_[visit.function].callees;
      if (visit.next == callees.count) {
        callees.count = visit.kept;
        states[visit.function] = State::Finished;
        order_.push_back(visit.function);
        path.pop_back();
        continue;
      }
      const FunctionId callee = callees_[callees.first + visit.next++];
      if (states[callee] == State::Open) {
        nodes_[callee].hasBlindCallers = true;
        continue;
      }
      callees_[callees.first + visit.kept++] = callee;
      nodes_[callee].hasCallers = true;
      open(callee);
    }
  }
}

void CallGraph::append(FunctionId callee) {
  if (callee) nodes_[callee].hasBridge = true;
  order_.push_back(nodes_.add({appendTo(callees_, std::span(&callee, callee ? 1 : 0))}));
}

}  // namespace tenon
