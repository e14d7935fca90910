// Reads every body of a module once, to learn how each function is reached.
#pragma once

#include <map>
#include <vector>

#include "tenon/frames/convention.h"
#include "tenon/ir/function.h"

namespace tenon {

/// A signature that outlives its function, without a convention.
struct Prototype {
  std::vector<Parameter> parameters;
  std::vector<Parameter> results;
  uint32_t fixedCount = Signature::kNotVariadic;

  static Prototype of(const Signature& signature) {
    return {{signature.parameters.begin(), signature.parameters.end()},
            {signature.results.begin(), signature.results.end()},
            signature.fixedCount};
  }
  Signature view() const { return {parameters, results, fixedCount}; }
  bool operator==(const Prototype&) const = default;
};
using PrototypeId = Id<Prototype>;

/// Numbers prototypes, so that equal ones have one id.
class Prototypes {
 public:
  /// Both give none for a signature that is variadic or names its convention.
  PrototypeId intern(const Signature& signature);
  PrototypeId find(const Signature& signature) const;

  const Prototype& operator[](PrototypeId id) const { return all_[id]; }
  size_t size() const { return all_.size(); }

 private:
  IdVector<PrototypeId, Prototype> all_;
  std::multimap<uint64_t, PrototypeId> byHash_;
};

/// What the module does with one symbol.
struct SymbolUsage {
  /// Of its definition. None if it has none, or one that must keep the platform's convention.
  PrototypeId prototype;
  /// Why its definition can take no chosen convention, as a clause; or null.
  const char* obstacle = nullptr;
  bool namesConvention = false;
  bool isAddressTaken = false;
  /// Some direct call cannot use a chosen convention, or disagrees with the definition.
  bool hasPlatformCall = false;
  bool isCalledWithFramePointer = false;
  bool isCold = false;
};

/// Whether indirect calls have a prototype, and whether one's caller keeps a frame pointer.
struct IndirectUsage {
  bool isCalled = false;
  bool isCalledWithFramePointer = false;
};

struct Survey {
  Prototypes prototypes;
  IdVector<SymbolId, SymbolUsage> symbols;
  IdVector<PrototypeId, IndirectUsage> indirectCalls;
};

Survey survey(Module& module, const Convention& platform);

/// Why the function cannot stand behind a bridge, as a clause; or null.
const char* obstacleToBridge(const Function& function);
/// A guaranteed tail call, and one that returns twice, can have no bridge in its way.
bool mustStayPlatformCall(const Instruction& call);

}  // namespace tenon
