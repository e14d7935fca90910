// One module, from its IR to an object, to text or to code in this process.
//
// Compilations share nothing, so any number of threads may each have their own. Every failure is
// an Error.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tenon/driver/library/loaded_code.h"
#include "tenon/ir/nesting/level.h"
#include "tenon/toolchain/build.h"

namespace tenon {

/// The machine that this program runs on.
const Target& nativeTarget();
/// By name, alias or triple.
const Target& targetNamed(std::string_view name);

/// C wants a bool extended, and does not mind for the rest.
inline Parameter plainParameter(Type type) {
  return {type, type == kI1 ? Extension::Zero : Extension::None};
}

class Compilation {
 public:
  explicit Compilation(const Target& target = nativeTarget());

  /// What the command line's options say. Set those that concern reading before read().
  BuildOptions options;

  /// For all that the calls below do not cover, and for an Interpreter.
  Module& module();

  /// Adds a file or a text in any language that `tenon compile` takes, as a linker would.
  void read(const Input& input);

  /// Starts an external function.
  Level begin(std::string_view name, const std::vector<Type>& parameters,
              const std::vector<Type>& results);
  /// Verifies the function, and adds it.
  void finish(Level& function);
  /// Adds external data, which starts as these bytes.
  SymbolId addData(std::string_view name, std::string_view bytes, bool isConstant,
                   uint32_t alignment = 16);

  /// For a function or data that may be defined later, or elsewhere.
  SymbolId symbolNamed(std::string_view name);
  /// Lets a module that is loaded later replace this external function.
  void allowReplacing(std::string_view function);
  /// The module so far, as `.tn` text.
  std::string print();

  // Each of these uses the module up.

  /// An ELF object's bytes, or text.
  std::string emit(Emit form = Emit::Object);
  LoadedCode load(const LoadOptions& loading = {});
  /// Adds it to `code`, whose symbols it may use, and whose replaceable functions it may define
  /// anew.
  void loadInto(LoadedCode& code, const LoadOptions& loading = {});

 private:
  SymbolId undefinedSymbol(std::string_view name);

  const Target& target_;
  Module module_;
  std::vector<Input> texts_;  ///< What was read.
  std::vector<std::string> replaceable_;
  bool isUsedUp_ = false;
};

}  // namespace tenon
