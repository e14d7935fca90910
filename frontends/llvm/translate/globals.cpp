#include "tenon/frontends/llvm/translate/globals.h"

#include <fmt/core.h>

#include "tenon/frontends/llvm/reader.h"
#include "tenon/frontends/llvm/translate/requirements.h"
#include "tenon/ir/analysis/calls.h"
#include "tenon/ir/assembly_dialect.h"

namespace tenon::ll {

std::string symbolNamed(std::string name) {
  // This mark forbids mangling, which ELF does not do anyway.
  if (name.starts_with('\1')) name.erase(0, 1);
  return name;
}

ModuleTranslator::ModuleTranslator(std::shared_ptr<LlvmFile> file, const TypeTable& types,
                                   const Cursor& in, Module& module, Linker::IsAliased isAliased)
    : file_(std::move(file)),
      types_(types),
      in_(in),
      module_(module),
      linker_(module, std::move(isAliased)) {
  module.irFiles.push_back(module.internFile(file_->source.name()));
}

void ModuleTranslator::addMetadata(Metadata& metadata,
                                   std::span<const std::pair<std::string_view, Datum>> named) {
  if (file_->keepsPromises) metadata.findAliasTags(module_);
  if (module_.keepsLocations) {
    const auto units = std::ranges::find(named, std::string_view("llvm.dbg.cu"),
                                         &std::pair<std::string_view, Datum>::first);
    file_->debugNodes.describe(metadata, units == named.end() ? Datum() : units->second, module_);
  }
  if (module_.dialect.system == nullptr) return;
  std::vector<ModuleFlag> flags;
  for (const auto& [name, tuple] : named) {
    if ((name == "llvm.linker.options" || name == "llvm.dependent-libraries") &&
        !metadata.elementsOf(tuple).empty())
      in_.failAt(name.begin() - 1, fmt::format("metadata '!{}' is not supported", name));
    if (name != "llvm.module.flags") continue;
    for (const Datum element : metadata.elementsOf(tuple)) {
      const Vector<Datum> fields = metadata.elementsOf(element);
      if (fields.size() != 3 || fields[1].kind != Datum::Kind::String)
        in_.failAt(name.begin() - 1, "a module flag must have three fields");
      flags.push_back({fields[1].text(), fields[2].isNumber()
                                             ? std::to_string(int64_t(fields[2].number()))
                                             : std::string(fields[2].text())});
      allowsInterposition_ |=
          flags.back().name == "SemanticInterposition" && flags.back().value != "0";
    }
  }
  obeyModuleFlags(in_, flags, module_);
}

void ModuleTranslator::noteAssembly(const std::string& text) {
  if (isBlankAssembly(text)) return;
  module_.hasAssembly = true;
  for (const std::string_view name : namesInAssembly(text)) assemblyWords_.emplace(name);
}

bool ModuleTranslator::addComdat(std::string name, std::string_view kind) {
  const bool keepsCopies = kind == "nodeduplicate" || kind == "noduplicates";
  if (keepsCopies) undeduplicated_.insert(std::move(name));
  return keepsCopies || kind == "any";
}

void ModuleTranslator::putInComdat(Symbol& symbol, std::string comdat) const {
  // Every copy of such a group stays, and it only promises that its members stay together.
  if (undeduplicated_.contains(comdat)) {
    symbol.isRetained = true;
  } else {
    symbol.comdat = std::move(comdat);
  }
}

void ModuleTranslator::attach(Declaration& global, std::string_view kind, Datum node,
                              const char* at) const {
  if (kRefusedAttachments.contains(kind))
    in_.failAt(at, fmt::format("metadata '!{}' is not supported", kind));
  if (kind == "dbg" && module_.keepsLocations) global.descriptions.push_back(node.node());
  if (kind != "func_sanitize") return;
  // The two words before a function by which -fsanitize=function knows its type.
  const Vector<Datum> words = file_->nodes().elementsOf(node);
  if (words.size() != 2 || !words[0].isNumber() || !words[1].isNumber())
    in_.failAt(at, "this form of '!func_sanitize' is not supported");
  global.symbol.prefix = (words[0].number() & UINT32_MAX) | words[1].number() << 32;
}

void ModuleTranslator::checkCodeModel(std::string_view model, const char* at) const {
  // The module's own flag says the same of all large data.
  if (model != "small" && !module_.demands.largestNearData)
    in_.failAt(at, "property 'code_model' is not supported");
}

Global& ModuleTranslator::addGlobal(Declaration& declared) {
  Symbol& symbol = declared.symbol;
  // LLVM leaves `dso_local` out where it is implied.
  const bool mayBeAbsent = !symbol.isDefined && symbol.linkage == Linkage::Weak;
  symbol.isImageLocal |=
      symbol.isModuleLocal() || (symbol.visibility != Visibility::Default && !mayBeAbsent);
  const bool isReplaceable = symbol.linkage == Linkage::Weak || symbol.linkage == Linkage::Common ||
                             (allowsInterposition_ && !symbol.isImageLocal);
  symbol.isExact = symbol.isDefined && (symbol.hasOneMeaning || !isReplaceable) &&
                   !declared.isInitializedOutside;

  if (file_->globalNames.intern(declared.name) < file_->globals.size())
    in_.failAt(declared.at, fmt::format("'@{}' is defined more than once", declared.name));
  Global& global = file_->globals.emplace_back();
  // It goes into no object, but `@llvm.compiler.used` takes its address.
  if (isUnoptimizedCopy(declared.name)) global.symbol = module_.intern(declared.name);
  if (isReserved(declared.name) || symbol.section == "llvm.metadata") return global;
  global.isThreadLocal = symbol.isThreadLocal;
  const Linker::Linked linked = linker_.link(std::move(symbol), declared.location);
  global.symbol = linked.symbol;
  global.definition = linked.definition;
  return global;
}

void ModuleTranslator::addVariable(Declaration& global, Storage storage, LlType type) {
  if (type.is(LlType::Kind::Function)) global.symbol.kind = SymbolKind::Function;
  if (const Refusal* refusal = global.attributes.refusal) in_.failAt(global.at, refusal->cause);
  const bool isWanted = global.symbol.isDefined && isReserved(global.name);
  const uint32_t index = file_->globals.size();
  const Global& added = addGlobal(global);
  for (const NodeId node : global.descriptions) {
    if (added.symbol) file_->debugNodes.place(file_->nodes(), node, added.symbol, module_);
  }
  if (added.definition || isWanted) {
    variables_.push_back(
        {index, global.name, global.at, storage, type, global.isUnnamed, global.attributes});
  }
}

bool ModuleTranslator::addFunction(Declaration& global, std::optional<BodyEntry> body,
                                   const std::function<bool(unsigned)>& hasVectorOver) {
  const FunctionAttributes& attributes = global.attributes;
  const System* system = module_.dialect.system;
  const bool isExported = !global.symbol.isModuleLocal();
  const bool isAvailableExternally = body && !global.symbol.isDefined;
  global.symbol.isKept = attributes.has(attribute::kNaked);
  if (attributes[Request::Section] && global.symbol.section.empty())
    global.symbol.section = *attributes[Request::Section];

  Global& added = addGlobal(global);
  added.attributes = attributes;
  // Under -fno-builtin and -ffreestanding, clang 19 leaves the attribute out.
  if (!body && added.symbol && isNamedLikeSetjmp(module_.symbols[added.symbol].name))
    added.attributes.flags |= call::kReturnsTwice;
  const auto mostPassedBits = attributes.mostPassedBits(system);
  added.hasPrivateAbi = mostPassedBits && hasVectorOver(*mostPassedBits);
  if (isReserved(global.name)) added.intrinsic = findIntrinsic(global.name, system);
  if (const TargetIntrinsic* ofTarget = added.intrinsic.ofTarget)
    module_.hasAssembly |= !ofTarget->assembly.empty();
  file_->mayWalkStack |= added.intrinsic.intrinsic && walksStack(*added.intrinsic.intrinsic);
  if (const Refusal* refusal = attributes.refusal) {
    if (added.definition ? refusal->concernsDefinitions()
                         : refusal->scope == Refusal::Scope::Everything) {
      in_.failAt(global.at, refusal->cause);
    }
  }
  const auto addBody = [&](SymbolId id, std::vector<Definition>& list) {
    const auto [index, size] = body.value();
    list.push_back({id, file_, static_cast<uint32_t>(index), global.location});
    list.back().size = size;
    list.back().provenance = file_->keepsPromises ? Provenance::UnoptimizedLlvm : Provenance::Llvm;
    return true;
  };
  if (isAvailableExternally && file_->keepsPromises && added.symbol && !attributes.refusal)
    return addBody(added.symbol, module_.inlineBodies);
  if (!added.definition) return false;
  if (added.hasPrivateAbi && isExported) in_.failAt(global.at, kWideVectorRefusal);
  if (system != nullptr) {
    addDemands(attributes, *system, module_.demands);
    // Top-level assembly has no features of its own.
    if (!std::exchange(hasDefinitions_, true) && !module_.topLevelAssembly.empty() &&
        attributes[Request::Features])
      module_.assemblerDirectives +=
          system->assembly->directivesFor(*attributes[Request::Features]);
  }
  return addBody(added.definition, module_.functions);
}

SymbolId ModuleTranslator::addLabel(uint32_t function, std::string_view block) {
  const Global& owner = file_->globals[function];
  if (!owner.definition || module_.symbols[owner.symbol].kind != SymbolKind::Function) return {};
  module_.symbols[owner.definition].hasLabels = true;
  const Symbol symbol{.name = fmt::format("{}.label.{}", module_.symbols[owner.symbol].name, block),
                      .kind = SymbolKind::Label,
                      .linkage = Linkage::Private,
                      .isDefined = true,
                      .isImageLocal = true};
  return linker_.link(symbol, module_.symbols[owner.symbol].origin).symbol;
}

void ModuleTranslator::finish(const ReadValue& readValue) {
  for (const Variable& variable : variables_) define(variable, readValue);
  linker_.finish();
  for (const std::string& word : assemblyWords_) {
    const auto global = file_->globalNames.find(word);
    const SymbolId symbol = global ? file_->globals[*global].symbol : SymbolId();
    const bool isLocal = symbol && module_.symbols[symbol].isModuleLocal();
    module_.assemblyWords.push_back({word, isLocal ? symbol : SymbolId()});
  }
}

void ModuleTranslator::define(const Variable& variable, const ReadValue& readValue) {
  const std::string_view name = variable.name;
  if (name == "llvm.global.annotations") return;
  const bool isCopy = isUnoptimizedCopy(name);
  const bool isAlias = variable.storage == Storage::Alias;
  const LlType type = isAlias ? types_.pointer() : variable.type;
  Data data{.symbol = file_->globals[variable.global].definition,
            .size = types_.sizeOf(type),
            .isConstant = variable.storage == Storage::Constant};
  data.isMergeable = data.isConstant && variable.isUnnamed;
  readValue(variable.global, type, data, isAlias || (!data.symbol && !isCopy));
  if (isCopy) {
    readUnoptimizedCopy(data);
  } else if (isAlias && data.symbol) {
    const DataAddress target = data.addresses.empty() ? DataAddress() : data.addresses[0];
    if (!target.symbol || target.minus || target.symbol == data.symbol ||
        !module_.symbols[target.symbol].isDefined)
      in_.failAt(variable.at, "an alias must name a definition");
    module_.aliases.push_back({data.symbol, target.symbol, target.addend});
  } else if (data.symbol) {
    obeySectionPragma(variable.attributes, module_.data.emplace_back(std::move(data)));
  } else if (name == "llvm.global_ctors" || name == "llvm.global_dtors") {
    addInitializers(variable, data,
                    name == "llvm.global_ctors" ? module_.constructors : module_.destructors);
  } else if (name == "llvm.used" || name == "llvm.compiler.used") {
    for (const DataAddress& used : data.addresses) {
      if (isUnoptimizedCopy(module_.symbols[used.symbol].name)) continue;
      module_.symbols[used.symbol].isKept = true;
      module_.symbols[used.symbol].isRetained |= name == "llvm.used";
    }
  } else {
    in_.failAt(variable.at, fmt::format("variable '@{}' is not supported", name));
  }
}

bool ModuleTranslator::isUnoptimizedCopy(std::string_view name) const {
  return module_.expectsUnoptimizedCopy && name == "llvm.embedded.module";
}

void ModuleTranslator::readUnoptimizedCopy(Data& data) {
  data.bytes.resize(data.size);
  auto copy = std::make_unique<Module>(module_.pointerType.bits(), module_.dialect);
  copy->keepsLocations = copy->keepsPromises = true;
  try {
    readLlvm(SourceText::fromString(
                 file_->source.name(),
                 {reinterpret_cast<const char*>(data.bytes.data()), data.bytes.size()}),
             *copy);
  } catch (const Error&) {
    return;  // What Tenon refuses in it, the optimiser may have removed.
  }
  file_->unoptimized = std::make_unique<UnoptimizedCopy>(std::move(copy));
}

/// `#pragma clang section` names one for each kind of data.
void ModuleTranslator::obeySectionPragma(const FunctionAttributes& attributes, Data& data) {
  Symbol& symbol = module_.symbols[data.symbol];
  if (!attributes.requests || !symbol.section.empty() || symbol.isThreadLocal ||
      symbol.linkage == Linkage::Common)
    return;
  const bool isZeroed =
      data.addresses.empty() && std::ranges::count(data.bytes, 0) == std::ssize(data.bytes);
  const Request kind = data.isConstant ? (data.addresses.empty() ? Request::ConstantSection
                                                                 : Request::RelocatedSection)
                                       : (isZeroed ? Request::ZerosSection : Request::DataSection);
  if (attributes[kind] == nullptr) return;
  symbol.section = *attributes[kind];
  data.isInZeroedSection = kind == Request::ZerosSection;
}

/// Leaves out those whose key this file does not supply.
void ModuleTranslator::addInitializers(const Variable& list, const Data& data,
                                       std::vector<Initializer>& all) const {
  const LlType entry =
      list.type.is(LlType::Kind::Array) ? types_.member(list.type, 0).type : LlType();
  if (!entry.is(LlType::Kind::Struct) || types_.memberCount(entry) != 3 ||
      types_.partCount(entry) != 3)
    in_.failAt(list.at, "expected an array of '{ i32, ptr, ptr }'");
  IdVector<SymbolId, Flag> isSupplied(module_.symbols.size());
  for (const Global& global : file_->globals) {
    if (global.definition) isSupplied[global.definition] = true;
  }
  const uint64_t functionAt = types_.member(entry, 1).offset, stride = types_.sizeOf(entry);
  for (auto address = data.addresses.begin(); address != data.addresses.end(); ++address) {
    if (address->offset % stride != functionAt) continue;
    const uint64_t start = address->offset - functionAt;
    Initializer each{address->symbol, 0};
    for (uint64_t at = std::min<uint64_t>(start + sizeof each.priority, data.bytes.size());
         at-- > start;)
      each.priority = each.priority << 8 | data.bytes[at];
    if (address + 1 != data.addresses.end() && address[1].offset < start + stride)
      each.key = address[1].symbol;
    if (!each.key || isSupplied[each.key]) all.push_back(each);
  }
}

}  // namespace tenon::ll
