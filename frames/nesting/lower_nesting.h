// Turns nested functions and function values into plain functions, calls, loads and stores.
//
// It runs on a whole module, before any function is compiled:
//   nest.h         finds who uses whose variables;
//   lifetimes.h    finds what may outlive the call that made it;
//   plan.h         gives each captured variable a home, and each function its hidden inputs;
//   rewrite.h      carries that out.
// The strategies differ only in the plan. docs/nesting.md describes them.
#pragma once

#include <array>
#include <string_view>

#include "tenon/ir/module.h"

namespace tenon {

enum class NestingStrategy : uint8_t { Auto, StaticLink, Display, Lift, Closure };
inline constexpr auto kNestingStrategyNames =
    std::to_array<std::string_view>({"auto", "static-link", "display", "lift", "closure"});

/// `(bytes, alignment, references)` gives memory for a closure or for captured variables.
inline constexpr std::string_view kClosureAllocator = "tenon_allocate_closure";
/// Holds the references that are at fixed addresses, and nothing else.
inline constexpr std::string_view kRootsSection = "tenon_roots";

/// What is known of the code that the module will be linked with.
struct Surroundings {
  /// The static linker replaces no definition.
  bool isWholeProgram = false;
  /// The dynamic linker may replace a function of default visibility.
  bool isPositionIndependent = false;
  /// A library other than the C library may call any function by its name.
  bool linksLibraries = false;

  /// Whether this name certainly means the module's own definition. A linker can rebind any visible
  /// name, strong and hidden ones too: by --wrap, or once objcopy has weakened it.
  bool isFinal(const Symbol& symbol) const {
    return symbol.isModuleLocal() || (isWholeProgram && symbol.linkage != Linkage::Weak &&
                                      bindsLocally(symbol, isPositionIndependent));
  }
  /// Whether outside code names nothing in the module but `main` and what is kept.
  bool isClosed() const { return isWholeProgram && !linksLibraries; }
  bool mayName(const Symbol& symbol) const {
    return symbol.isKept || (!symbol.isModuleLocal() && (!isClosed() || symbol.name == "main"));
  }
};

struct NestingOptions {
  NestingStrategy strategy = NestingStrategy::Auto;
  /// How many general registers carry arguments.
  unsigned argumentRegisters = 4;
  Surroundings surroundings;
};

/// Does nothing unless the module uses nesting. Throws if the strategy cannot express it.
void lowerNesting(Module& module, const NestingOptions& options);

}  // namespace tenon
