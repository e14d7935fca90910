#include "tenon/driver/library/compilation.h"

#include <fmt/core.h>

#include <bit>

#include "tenon/driver/library/loader/link_image.h"
#include "tenon/ir/support/error.h"
#include "tenon/ir/text/text.h"
#include "tenon/ir/verifier.h"
#include "tenon/toolchain/tools.h"

namespace tenon {
namespace {

/// The C library has no `atexit` to look up. A linker adds one like this to each shared library, so
/// that its handlers run when it is unloaded.
constexpr std::string_view kAtExit = R"(
declare @__cxa_atexit(ptr, ptr, ptr) -> i32
declare data @__dso_handle
function @atexit(%handler: ptr) -> i32 {
  %status = call @__cxa_atexit(%handler, null, @__dso_handle)
  return %status
}
)";

bool needsAtExit(const Module& module, const LoadOptions& loading) {
  const SymbolId symbol = module.find("atexit");
  return symbol && !module.symbols[symbol].isDefined && loading.searchesProcess &&
         (!loading.resolve || loading.resolve("atexit") == nullptr);
}

}  // namespace

const Target& nativeTarget() { return chooseTarget({}, nullptr); }

const Target& targetNamed(std::string_view name) {
  if (const Target* target = findTarget(name)) return *target;
  throw UsageError(fmt::format("unknown target '{}'; the targets are {}", name, listTargetNames()));
}

Compilation::Compilation(const Target& target)
    : target_(target), module_(target.pointerBits(), target.dialect) {
  options.target = &target;
}

Module& Compilation::module() {
  if (isUsedUp_) throw Error("this module has been compiled already");
  if (options.target != &target_) throw Error("a compilation cannot change its target");
  applyDebugOptions(options, module_);
  return module_;
}

void Compilation::read(const Input& input) {
  chooseTarget({&input, 1}, &target_);
  texts_.push_back(readInput(input, options, module()));
}

SymbolId Compilation::symbolNamed(std::string_view name) {
  if (name.empty() || name.find('\0') != name.npos)
    throw Error("a symbol needs a name, without null characters");
  return module().intern(name);
}

SymbolId Compilation::undefinedSymbol(std::string_view name) {
  const SymbolId symbol = symbolNamed(name);
  if (module_.symbols[symbol].isDefined) throw Error(fmt::format("'{}' is defined twice", name));
  return symbol;
}

Level Compilation::begin(std::string_view name, const std::vector<Type>& parameters,
                         const std::vector<Type>& results) {
  std::vector<Parameter> all;
  all.reserve(parameters.size() + results.size());
  for (const std::span<const Type> types : {std::span(parameters), std::span(results)}) {
    for (const Type type : types) all.push_back(plainParameter(type));
  }
  const std::span<const Parameter> view = all;
  return {
      module_, undefinedSymbol(name), {view.first(parameters.size()), view.last(results.size())}};
}

void Compilation::finish(Level& function) {
  undefinedSymbol(module().symbols[function.symbol()].name);
  verify(function.function());
  function.finish();
}

SymbolId Compilation::addData(std::string_view name, std::string_view bytes, bool isConstant,
                              uint32_t alignment) {
  if (!std::has_single_bit(alignment)) throw Error("an alignment must be a power of two");
  const SymbolId id = undefinedSymbol(name);
  Symbol& symbol = module_.symbols[id];
  symbol.kind = SymbolKind::Data;
  symbol.isDefined = true;
  symbol.alignment = alignment;
  module_.data.push_back({id, bytes.size(), {bytes.begin(), bytes.end()}, {}, isConstant});
  return id;
}

void Compilation::allowReplacing(std::string_view function) {
  module();
  if (std::ranges::count(replaceable_, function) == 0) replaceable_.emplace_back(function);
}

std::string Compilation::print() { return printModule(module()); }

std::string Compilation::emit(Emit form) {
  module();
  isUsedUp_ = true;
  options.emit = form;
  return compileModule(module_, texts_, options).output;
}

LoadedCode Compilation::load(const LoadOptions& loading) {
  LoadedCode code;
  loadInto(code, loading);
  return code;
}

void Compilation::loadInto(LoadedCode& code, const LoadOptions& loading) {
  if (!isHost(target_) || target_.relocator() == nullptr) {
    throw Error(
        fmt::format("code for {} cannot be loaded into this process", target_.platform.name));
  }
  LinkMap& earlier = *code.modules_;
  if (needsAtExit(module(), loading) && earlier.find("atexit") == nullptr) {
    read(Input::fromText("atexit.tn", kAtExit));
    module_.symbols[module_.find("atexit")].linkage = Linkage::Internal;
  }
  isUsedUp_ = true;
  options.emit = Emit::Object;
  options.emulatesThreadLocals = true;
  const auto replaceables = prepareForLoading(module_, options, replaceable_, earlier);
  std::string object = compileModule(module_, texts_, options).output;
  checkReplaceables(module_, replaceables);
  earlier.add(linkImage(std::move(object), module_, target_, replaceables, loading, earlier));
}

}  // namespace tenon
