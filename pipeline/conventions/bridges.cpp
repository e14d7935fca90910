#include "tenon/pipeline/conventions/bridges.h"

#include <algorithm>

#include "tenon/ir/builder.h"
#include "tenon/ir/system.h"
#include "tenon/pipeline/conventions/choice.h"
#include "tenon/pipeline/ipra/ipra.h"

namespace tenon {
namespace {

using Values = std::vector<Value>;

Function emptyBridge(Module& module, SymbolId name, const Prototype& prototype) {
  Function bridge(module, name);
  bridge.setSignature(prototype.view());
  bridge.isBridge = true;
  const auto isWide = [](const Parameter& each) {
    return each.type.isVector() && each.alignment > kF128.bytes();
  };
  if (std::ranges::any_of(prototype.parameters, isWide) ||
      std::ranges::any_of(prototype.results, isWide))
    bridge.features |= module.dialect.system->wideVectors;
  return bridge;
}

Values parametersOf(Builder& b, const Prototype& prototype) {
  Values values;
  for (const Parameter& each : prototype.parameters) {
    values.push_back(b.parameter(values.size(), each.type));
  }
  return values;
}

void callAndReturn(Builder& b, Value callee, const Prototype& prototype,
                   std::span<const Value> arguments, uint8_t flags) {
  const Value call = b.call(callee, prototype.view(), arguments, flags);
  Values results;
  for (const Parameter& each : prototype.results) {
    results.push_back(results.empty() ? call : b.result(call, results.size(), each.type));
  }
  b.returnValues(results);
}

}  // namespace

Function makeEntryBridge(Module& module, SymbolId name, const Prototype& prototype, SymbolId body,
                         uint8_t flags) {
  Function bridge = emptyBridge(module, name, prototype);
  Builder b(bridge);
  const Values arguments = parametersOf(b, prototype);
  callAndReturn(b, bridge.address(body), prototype, arguments, flags | call::kChosen);
  return bridge;
}

void bridgeVisibleFunctions(Module& module, CallGraph& graph) {
  for (const FunctionId id : IdRange<FunctionId>{static_cast<uint32_t>(graph.size())}) {
    const Definition definition = module.functions[id.index];
    Symbol visible = module.symbols[definition.symbol];
    if (visible.isModuleLocal() || !hasOnlyKnownCallers(visible, graph[id])) continue;
    Function function = module.bodyOf(definition);
    const Prototype prototype = Prototype::of(function.signature());
    const bool staysPlatform = function.entryCount == 0 || obstacleToBridge(function) != nullptr;
    module.functions[id.index].source = storedBody(std::move(function));  // Not to parse it twice.
    if (staysPlatform) continue;
    module.releaseName(definition.symbol, kBodySuffix);
    module.symbols[definition.symbol].linkage = Linkage::Internal;
    module.symbols[definition.symbol].visibility = Visibility::Default;
    const SymbolId name = module.intern(visible.name);
    module.symbols[name] = std::move(visible);
    module.define(makeEntryBridge(module, name, prototype, definition.symbol), definition.location);
    graph.append(id);
  }
}

Prototype withCallee(Prototype prototype, const Module& module) {
  prototype.parameters.push_back({module.pointerType});
  return prototype;
}

bool suitsExitBridge(const Signature& signature, const Module& module) {
  // A value may be in the frame three times: as it came, while it waits, and as it leaves.
  constexpr uint64_t kMostBytes = 256;
  uint64_t bytes = 0;
  for (const auto list : {signature.parameters, signature.results}) {
    for (const Parameter& each : list) {
      const uint64_t own = each.passing == Passing::Struct ? module.aggregates[each.aggregate].bytes
                           : each.passing == Passing::Copy ? each.bytes
                                                           : each.type.bytes();
      bytes += alignUp<uint64_t>(own, module.pointerType.bytes());
    }
  }
  return bytes <= kMostBytes;
}

Function makeExitBridge(Module& module, SymbolId name, const Prototype& prototype, uint8_t flags) {
  const Prototype own = withCallee(prototype, module);
  Function bridge = emptyBridge(module, name, own);
  Builder b(bridge);
  const Values values = parametersOf(b, own);
  callAndReturn(b, values.back(), prototype, std::span(values).first(values.size() - 1), flags);
  return bridge;
}

Function makeDispatcher(Module& module, SymbolId name, SymbolId first, SymbolId last,
                        SymbolId exit) {
  constexpr uint8_t kJump = call::kMustBeTail | call::kChosen;
  constexpr int32_t kDistanceBytes = 4;
  const Prototype own = withCallee({}, module);
  Function bridge = emptyBridge(module, name, own);
  Builder b(bridge);
  const Value callee = b.parameter(0, module.pointerType);
  const BlockId outside = b.addBlock();
  for (const auto& [condition, bound] :
       {std::pair(Condition::Ult, first), std::pair(Condition::Ugt, last)}) {
    constexpr uint32_t kLikely = 100;
    const BlockId within = b.addBlock();
    b.branch(b.compare(condition, callee, bridge.address(bound)), {outside, 1}, {within, kLikely});
    b.appendTo(within);
  }
  const Value distance = b.load(kI32, callee, -kDistanceBytes, aligned(kDistanceBytes));
  const Value body =
      b.binary(Opcode::Add, callee, b.resize(distance, module.pointerType, Extension::Sign));
  callAndReturn(b, body, {}, {}, kJump);
  b.appendTo(outside);
  callAndReturn(b, bridge.address(exit), own, std::span(&callee, 1), kJump);
  return bridge;
}

}  // namespace tenon
