#include "tenon/pipeline/conventions/survey.h"

#include <algorithm>

#include "tenon/frames/placement.h"
#include "tenon/ir/analysis/calls.h"

namespace tenon {
namespace {

bool isPlain(const Signature& signature) {
  return !signature.isVariadic() && signature.convention == ConventionName::Platform;
}

uint64_t hashOf(const Signature& signature) {
  constexpr uint64_t kPrime = 1099511628211;
  uint64_t hash = signature.results.size();
  for (const auto list : {signature.parameters, signature.results}) {
    for (const Parameter& each : list) hash = (hash * kPrime) ^ (each.type.bits() + each.bytes);
  }
  return hash;
}

class Surveyor {
 public:
  Surveyor(Module& module, const Convention& platform) : module_(module), platform_(platform) {}

  Survey run() {
    for (const Definition& definition : module_.functions) {
      visit(module_.bodyOf(definition), definition.symbol);
    }
    result_.symbols.resize(module_.symbols.size());
    result_.indirectCalls.resize(result_.prototypes.size());
    for (const SymbolId symbol : returningTwice_) {
      result_.symbols[symbol].prototype = {};
      result_.symbols[symbol].obstacle = "it returns twice";
    }
    for (const Call& call : calls_) note(call);
    findAddressesInData();
    return std::move(result_);
  }

 private:
  struct Call {
    SymbolId callee;
    PrototypeId prototype;
    bool hasFramePointer = false;
  };

  bool realignsStack(const Signature& signature) const {
    return extraAlignmentOf(signature, platform_, module_) != 0;
  }

  void visit(const Function& function, SymbolId symbol) {
    result_.symbols.resize(module_.symbols.size());
    if (function.personality) result_.symbols[function.personality].isAddressTaken = true;
    const size_t firstCall = calls_.size();
    bool hasFramePointer = function.needsFramePointer || function.realignsStack;
    for (const Value value : function.instructions.ids()) {
      const Instruction& instruction = function[value];
      if (!instruction.block) continue;
      const Opcode opcode = instruction.opcode;
      hasFramePointer |= opcode == Opcode::StackAllocate || opcode == Opcode::StackRestore ||
                         opcode == Opcode::FrameAddress || opcode == Opcode::SaveRegisters ||
                         (opcode == Opcode::Call && realignsStack(function.signatureOf(value)));
      visitOperands(function, value);
    }
    for (Call& call : std::span(calls_).subspan(firstCall)) call.hasFramePointer = hasFramePointer;
    SymbolUsage& usage = result_.symbols[symbol];
    usage.isCold = function.isCold;
    usage.namesConvention = function.signature().convention != ConventionName::Platform;
    usage.isCalledWithFramePointer = realignsStack(function.signature());  // By its bridge.
    usage.obstacle = obstacleToBridge(function);
    if (usage.obstacle == nullptr)
      usage.prototype = result_.prototypes.intern(function.signature());
  }

  void visitOperands(const Function& function, Value value) {
    auto operands = function.operands(value);
    if (function[value].is(Opcode::Call)) {
      const SymbolId callee = directCalleeOf(function, value);
      calls_.push_back({callee, mustStayPlatformCall(function[value])
                                    ? PrototypeId()
                                    : result_.prototypes.intern(function.signatureOf(value))});
      if (callee) operands = operands.subspan(1);
      if (callee && (function[value].detail & call::kReturnsTwice) != 0) {
        returningTwice_.push_back(callee);
      }
    }
    for (const Value operand : operands) {
      const Instruction& source = function[function.resolve(operand)];
      if (source.is(Opcode::Address)) result_.symbols[source.symbol()].isAddressTaken = true;
    }
  }

  void note(const Call& call) {
    if (call.callee) {
      SymbolUsage& usage = result_.symbols[call.callee];
      usage.hasPlatformCall |= call.prototype != usage.prototype;
      usage.isCalledWithFramePointer |= call.hasFramePointer;
    } else if (call.prototype) {
      result_.indirectCalls[call.prototype].isCalled = true;
      result_.indirectCalls[call.prototype].isCalledWithFramePointer |= call.hasFramePointer;
    }
  }

  void findAddressesInData() {
    module_.forEachAddressInData(
        [&](SymbolId symbol) { result_.symbols[symbol].isAddressTaken = true; });
  }

  Module& module_;
  const Convention& platform_;
  Survey result_;
  std::vector<Call> calls_;
  std::vector<SymbolId> returningTwice_;
};

}  // namespace

PrototypeId Prototypes::find(const Signature& signature) const {
  if (!isPlain(signature)) return {};
  for (auto [entry, end] = byHash_.equal_range(hashOf(signature)); entry != end; ++entry) {
    const Prototype& known = all_[entry->second];
    if (std::ranges::equal(known.parameters, signature.parameters) &&
        std::ranges::equal(known.results, signature.results)) {
      return entry->second;
    }
  }
  return {};
}

PrototypeId Prototypes::intern(const Signature& signature) {
  if (const PrototypeId known = find(signature); known || !isPlain(signature)) return known;
  const PrototypeId id = all_.add(Prototype::of(signature));
  byHash_.emplace(hashOf(signature), id);
  return id;
}

Survey survey(Module& module, const Convention& platform) {
  return Surveyor(module, platform).run();
}

const char* obstacleToBridge(const Function& function) {
  if (function.signature().isVariadic()) return "it is variadic";
  if (function.isNaked) return "it is naked";
  if (function.forbidsFloatRegisters) return "it may use only general registers";
  if (!isPlain(function.signature())) return "its source names a convention";
  // These would see the bridge where they expect the function's caller.
  for (const Instruction& each : function.instructions) {
    if (!each.block) continue;
    if (each.is(Opcode::ReturnAddress)) return "it takes its return address";
    if (each.is(Opcode::FrameAddress) || each.is(Opcode::CallFrameAddress))
      return "it takes its frame's address";
    if (each.is(Opcode::Call) && (each.detail & call::kMustBeTail) != 0)
      return "it makes a guaranteed tail call";
  }
  return nullptr;
}

bool mustStayPlatformCall(const Instruction& call) {
  return (call.detail & (call::kMustBeTail | call::kReturnsTwice)) != 0;
}

}  // namespace tenon
