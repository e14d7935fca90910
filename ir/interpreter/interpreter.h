// Runs IR directly, as the reference against which passes and targets are tested.
//
// A value is its bits, floats included. Whatever the IR leaves undefined and a machine might let
// pass is an Error here: a trap, a division by zero, an access that is out of bounds or misaligned,
// a call with the wrong types. So is what only a machine can do, such as reading a va_list.
// Nested functions run as they are written, with no strategy and no escape analysis.
#pragma once

#include <functional>
#include <initializer_list>
#include <unordered_map>

#include "tenon/ir/function.h"
#include "tenon/ir/interpreter/address_space.h"

namespace tenon {

class Interpreter {
 public:
  using Values = std::vector<WideInt>;

  struct Options {
    /// Of instructions, over the interpreter's whole life.
    uint64_t stepLimit = 50'000'000;
    uint32_t callDepthLimit = 10'000;
    bool fusesMultiplyAdd = false;
    /// Fills whatever may hold any value: `undef`, fresh locals, shifts that go too far.
    uint8_t arbitraryByte = 0xA5;
    /// Runs a function that the module only declares. Built in are memcpy, memmove and memset, and
    /// the C++ library's functions that throw and catch.
    std::function<Values(Interpreter&, std::string_view name, const Values& arguments)> external;
  };

  /// Lays out the module's data, which keeps its contents from one run to the next.
  explicit Interpreter(Module& module, Options options);
  explicit Interpreter(Module& module) : Interpreter(module, Options()) {}

  /// From now on calls run `function` in place of the module's body for its symbol.
  void substitute(Function function);

  /// Calls the function of this name.
  Values run(std::string_view name, const Values& arguments = {});
  /// Runs `function`, which belongs to the module but may have been changed by a pass.
  Values run(const Function& function, const Values& arguments = {});
  /// For the common case: each argument is cut or zero-extended to its parameter's type, and the
  /// low 64 bits of the first result come back.
  uint64_t runScalar(const Function& function, std::initializer_list<uint64_t> arguments = {});

  AddressSpace& memory() { return memory_; }
  uint64_t addressOf(SymbolId symbol);
  uint64_t steps() const { return steps_; }

 private:
  class Execution;

  /// The locals of one call, and of the calls that it is nested in.
  struct Environment {
    SymbolId function;
    IdVector<LocalId, uint64_t> locals;
    std::shared_ptr<Environment> parent;
    /// A function value holds it, so its locals are never freed.
    bool isKept = false;
  };
  struct FunctionValue {
    SymbolId function;
    std::shared_ptr<Environment> parent;
  };

  void initialize(const Data& data);
  /// Null if the module does not define the symbol as a function.
  const Function* bodyOf(SymbolId symbol);
  Values callExternal(SymbolId symbol, const Values& arguments);

  Module& module_;
  Options options_;
  AddressSpace memory_;
  uint64_t steps_ = 0;
  // Keyed by the index of a SymbolId, since passes add symbols.
  std::unordered_map<uint32_t, uint64_t> addresses_;
  std::unordered_map<uint32_t, SymbolAlias> aliases_;
  std::unordered_map<uint32_t, Definition> definitions_;
  std::unordered_map<uint32_t, Function> bodies_;
  /// Functions, labels and whatever else has an address but no bytes.
  std::unordered_map<uint64_t, SymbolId> symbolsByAddress_;
  std::unordered_map<uint64_t, FunctionValue> functionValues_;
  std::unordered_map<uint64_t, uint64_t> thrownTypes_;  ///< By exception.
};

}  // namespace tenon
