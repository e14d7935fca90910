// Reads a module's own records and blocks, and finds its functions' bodies.
//
// Names lie in a table that follows the module, and a global's record refers forwards to constants
// and metadata. So those records wait until all the blocks have been read.

#include "tenon/frontends/llvm/bitcode/reader.h"

#include <fmt/core.h>

#include "tenon/frontends/llvm/bitcode/data.h"
#include "tenon/frontends/llvm/translate/globals.h"
#include "tenon/frontends/llvm/translate/requirements.h"
#include "tenon/ir/limits.h"

namespace tenon::ll::bc {
namespace {

// clang-format off
/// By their numbers. Those without a word have long been out of use.
constexpr std::string_view kLinkages[] = {
    "default", "", "appending", "internal", "", "", "", "extern_weak", "common", "private", "", "",
    "available_externally", "", "", "", "weak", "weak_odr", "linkonce", "linkonce_odr"};
constexpr std::string_view kVisibilities[] = {"default", "hidden", "protected"};
constexpr std::string_view kComdatKinds[] = {"", "any", "exactmatch", "largest", "nodeduplicate", "samesize"};
constexpr std::string_view kCodeModels[] = {"small", "tiny", "small", "kernel", "medium", "large"};
constexpr ThreadModel kThreadModelCodes[] = {ThreadModel::Dynamic, ThreadModel::Dynamic,
    ThreadModel::Dynamic, ThreadModel::InitialExec, ThreadModel::LocalExec};
// clang-format on

/// The blocks at the top of a file.
struct Layout {
  Extent module;
  std::string_view strings;
};

Layout findBlocks(Place& in, const BlockInfo& info) {
  constexpr uint64_t kMagicBits = 32, kShortestBlockBits = 96;
  if (in.bytes().size() > UINT32_MAX) in.fail("bitcode of over 4 GiB is not supported");
  Layout layout;
  Block top(in, info, {.begin = kMagicBits, .end = 8 * in.bytes().size()});
  // An archive or a section may pad it.
  while (top.rest().end - top.rest().begin >= kShortestBlockBits && top.next()) {
    const Extent inner = top.inner();
    if (inner.code == BlockCode::None) in.failDamaged("a record lies outside every block");
    if (inner.code == BlockCode::Module) {
      if (layout.module.code == inner.code)
        in.fail("bitcode with several modules is not supported");
      layout.module = inner;
    }
    for (Block block = top.enter(); inner.code == BlockCode::Strings && block.nextRecord();) {
      block.operands();
      layout.strings = block.blob();
    }
  }
  if (layout.module.code == BlockCode::None) in.failDamaged("it has no module");
  return layout;
}

class ModuleReader {
 public:
  ModuleReader(const SourceText& source, Module& module)
      : module_(module),
        file_(std::make_shared<File>(source, module)),
        in_(file_->source),
        out_(file_, file_->types, in_, module,
             [this](std::string_view name) { return isAliased(name); }),
        location_{module.internFile(source.name())} {}

  void run() {
    const Layout layout = findBlocks(in_, file_->blockInfo);
    strings_ = layout.strings;
    for (Block block(in_, file_->blockInfo, layout.module); block.next();)
      block.inner().code == BlockCode::None ? readRecord(block) : readBlock(block);
    closeValues();
    findBodies();
    MetadataRecords& metadata = file_->metadata;
    file_->weightsKind = metadata.kindNamed("prof");
    file_->aliasKind = metadata.kindNamed("tbaa");
    file_->assignmentKind = metadata.kindNamed("DIAssignID");
    out_.addMetadata(metadata, metadata.named);
    std::ranges::stable_sort(metadata.globalAttachments, {},
                             &MetadataRecords::GlobalAttachment::global);

    module_.symbols.reserve(module_.symbols.size() + entities_.size());
    file_->globals.reserve(entities_.size());
    for (const uint32_t value : order_) declare(entities_[value], value);
    in_.holder = {};
    declareLabels({0, file_->constants.moduleCount});
    for (const Body& body : file_->bodies) declareLabels(body.constants);
    DataReader reader(*file_, module_);
    out_.finish([&](uint32_t global, LlType type, Data& data, bool onlyMentions) {
      in_.holder = file_->prototypes[global].name;
      reader.read(in_.holder, entities_[order_[global]].value, type, data, onlyMentions);
    });
  }

 private:
  /// The record of a variable, a function or an alias.
  struct Entity {
    ModuleCode code;
    const char* at;
    std::string_view name;
    Slice operands;      ///< After the name.
    uint64_t value = 0;  ///< The number of what it holds or names.
    std::optional<Body> body;
  };

  std::string_view takeName(Operands<uint64_t>& record) const {
    const uint64_t offset = record.take(), size = record.take();
    if (offset > strings_.size() || size > strings_.size() - offset)
      in_.failDamaged("a name lies outside the table of names");
    return strings_.substr(offset, size);
  }
  Operands<uint64_t> operandsOf(const Entity& entity) const {
    return {in_, entity.operands.in(operands_)};
  }

  void readRecord(Block& block) {
    using enum ModuleCode;
    in_.moveTo(block.position());
    const auto code = block.code<ModuleCode>();
    Operands record = block.operands();
    switch (code) {
      case Version:
        if (record.take() != 2) in_.fail("this version of bitcode is not supported");
        return;
      case Triple:
        if (const System* system = file_->system) checkTriple(in_, record.takeRest(), *system);
        return;
      case Layout: return file_->layout.parse(in_, record.takeRest());
      case Assembly: {
        const std::string text = record.takeRest();
        for (std::string_view rest = text; !rest.empty();) {
          module_.topLevelAssembly.push_back({std::string(takeUntil(rest, '\n')), location_});
          out_.noteAssembly(module_.topLevelAssembly.back().text);
        }
        return;
      }
      case Section: sections_.push_back(record.takeRest()); return;
      case Comdat: {
        comdats_.push_back(symbolNamed(std::string(takeName(record))));
        const std::string_view kind = record.takeFrom(kComdatKinds);
        if (!out_.addComdat(comdats_.back(), kind))
          in_.fail(fmt::format("kind of comdat '{}' is not supported", kind));
        return;
      }
      case Variable:
      case Function:
      case Alias:
      case Ifunc: {
        if (isClosed_) in_.failDamaged("a global follows the constants");
        const std::string_view name = takeName(record);
        entities_.push_back(
            {code, in_.position(), name, appendTo(operands_, record.take(record.size()))});
        return;
      }
      case Collector:
      case NamesOffset:
      case SourceName:
      case Hash: return;
      default: in_.fail(fmt::format("module record number {} is not supported", uint32_t(code)));
    }
  }

  /// The others hold names, orders of uses, and summaries for a linker.
  void readBlock(const Block& outer) {
    switch (outer.inner().code) {
      case BlockCode::Info:
        if (std::exchange(hasInfo_, true)) in_.failDamaged("it has its abbreviations twice");
        file_->blockInfo = outer.enter().readInfo();
        return;
      case BlockCode::Types: return file_->types.read(outer.enter(), in_);
      case BlockCode::AttributeGroups:
        return file_->attributes.readGroups(outer.enter(), in_, file_->types);
      case BlockCode::AttributeLists: return file_->attributes.readLists(outer.enter(), in_);
      case BlockCode::Constants:
        closeValues();
        file_->constants.read(outer.enter());
        file_->constants.moduleCount = file_->constants.all.size();
        return;
      case BlockCode::MetadataKinds: return file_->metadata.readKinds(outer.enter());
      case BlockCode::Metadata: return file_->metadata.readOfModule(outer.enter(), in_);
      case BlockCode::Function: return extents_.push_back(outer.inner());
      default: return;
    }
  }

  /// Gives the globals their numbers as values, and the order that they have in text.
  void closeValues() {
    if (std::exchange(isClosed_, true)) return;
    for (uint32_t value = 0; value < entities_.size(); ++value) order_.push_back(value);
    std::ranges::stable_partition(
        order_, [&](uint32_t value) { return entities_[value].code != ModuleCode::Function; });
    const uint32_t pointer = file_->types.addPointer();
    file_->constants.all.resize(file_->constants.moduleCount = entities_.size());
    file_->prototypes.resize(entities_.size());
    for (uint32_t global = 0; global < order_.size(); ++global) {
      std::string_view& name = entities_[order_[global]].name;
      if (name.empty())
        name = file_->madeNames.emplace_back(fmt::format("__unnamed_{}", file_->madeNames.size()));
      file_->prototypes[global].name = name;
      file_->constants.all[order_[global]] = {ConstantCode::Global, pointer, global};
    }
  }

  /// Bodies come in the order of their functions. Each starts with its constants and its metadata.
  void findBodies() {
    size_t next = 0;
    for (uint32_t value = 0; value < entities_.size(); ++value) {
      Entity& entity = entities_[value];
      if (entity.code != ModuleCode::Function) continue;
      in_.moveTo(entity.at);
      const auto head = operandsOf(entity).take(3);
      if (head[2] != 0) continue;
      in_.holder = entity.name;
      if (next == extents_.size()) in_.failDamaged("a function has no body");
      Body& body = entity.body.emplace(
          Body{uint32_t(file_->constants.all[value].payload), extents_[next++]});
      const LlType type = file_->types.peek(head[0]);
      body.parameterCount = type.is(LlType::Kind::Function) ? file_->types.memberCount(type) : 0;
      body.nodeShift = file_->metadata.nextShift();
      body.hasWeights = file_->metadata.moduleHasWeights;
      for (Block block(in_, file_->blockInfo, body.extent); block.next();) {
        if (block.inner().code == BlockCode::Constants) {
          body.constants = file_->constants.read(block.enter());
        } else if (block.inner().code == BlockCode::Metadata) {
          body.hasWeights |= file_->metadata.readOfFunction(block.enter(), in_);
        } else if (block.inner().code == BlockCode::None) {
          if (block.code<Code>() != Code::DeclareBlocks) break;
          block.operands();
        }
      }
      noteAssemblyIn(body.constants);
    }
    in_.holder = {};
    noteAssemblyIn({0, file_->constants.moduleCount});
  }

  void noteAssemblyIn(Slice constants) {
    constexpr int32_t kPrefixSignature = 0xC105CAFE;
    for (const Constant& constant : constants.in(file_->constants.all)) {
      // A function's attachments lie at its end, which is too far to go without this sign.
      file_->hasFunctionPrefixes |=
          constant.code == ConstantCode::Integer && int64_t(constant.payload) == kPrefixSignature;
      if (constant.code == ConstantCode::Assembly)
        out_.noteAssembly(
            InlineAssemblyRecord({in_, file_->constants.operandsOf(constant)}).source.text);
    }
  }

  bool isAliased(std::string_view name) {
    if (!aliased_) {
      aliased_.emplace();
      for (const Entity& entity : entities_) {
        const Constant* target = entity.code == ModuleCode::Alias
                                     ? file_->constantOf(operandsOf(entity).take(3)[2], {})
                                     : nullptr;
        // With typed pointers it may be cast, and it may have an offset.
        for (int depth = 0; target != nullptr && target->code != ConstantCode::Global && depth < 8;
             ++depth) {
          if (target->code < ConstantCode::Cast) break;
          Operands operands(in_, file_->constants.operandsOf(*target));
          target =
              file_->constantOf(target->code == ConstantCode::Cast
                                    ? operands.take(3)[2]
                                    : elementPointerIn(target->code, operands).second.take(2)[1],
                                {});
        }
        if (target != nullptr && target->code == ConstantCode::Global)
          aliased_->insert(symbolNamed(std::string(file_->prototypes[target->payload].name)));
      }
    }
    return aliased_->contains(std::string(name));
  }

  // Declarations.

  void declare(Entity& entity, uint32_t value) {
    in_.moveTo(entity.at);
    in_.holder = entity.name;
    Declaration global{entity.name,
                       {.name = symbolNamed(std::string(entity.name)),
                        .kind = SymbolKind::Data,
                        .isDefined = true},
                       entity.at,
                       location_};
    for (const auto& each : std::ranges::equal_range(file_->metadata.globalAttachments, value, {},
                                                     &MetadataRecords::GlobalAttachment::global))
      out_.attach(global, file_->metadata.nameOfKind(each.kind), Datum::of(each.node), entity.at);
    if (entity.code == ModuleCode::Function) return declareFunction(global, entity);
    entity.code == ModuleCode::Variable ? declareVariable(global, entity)
                                        : declareAlias(global, entity);
  }

  void qualify(Declaration& global, std::string_view word) const {
    if (word == "default") return;
    const Qualifier* qualifier = kQualifiers.find(word);
    if (qualifier == nullptr) in_.fail("this obsolete linkage is not supported");
    if (*qualifier != nullptr) (*qualifier)(global);
  }
  /// It is written as its logarithm plus 1, or as 0.
  void setAlignment(Symbol& symbol, uint64_t written) const {
    if (written > uint64_t(std::bit_width(kLargestAlignment)))
      in_.fail("an alignment of over 2^30 is not supported");
    if (written != 0) symbol.alignment = 1U << (written - 1);
  }
  /// Likewise counted from 1.
  const std::string& nameAt(const std::vector<std::string>& names, uint64_t written) const {
    if (written > names.size()) in_.failDamaged("a section or a comdat is not defined");
    return names[written - 1];
  }
  void setSection(Symbol& symbol, uint64_t written) const {
    if (written != 0) symbol.section = nameAt(sections_, written);
  }
  void setComdat(Symbol& symbol, uint64_t written) const {
    if (written != 0) out_.putInComdat(symbol, nameAt(comdats_, written));
  }
  void setThreadModel(Symbol& symbol, uint64_t written) const {
    if (written >= std::size(kThreadModelCodes))
      in_.failDamaged("a thread-local model is not known");
    symbol.isThreadLocal = written != 0;
    symbol.threadModel = kThreadModelCodes[written];
  }
  void refuseUnlessZero(uint64_t operand, std::string_view property) const {
    if (operand != 0) in_.fail(fmt::format("property '{}' is not supported", property));
  }
  void refusePartition(Operands<uint64_t>& record) const {
    record.takeIfAny();
    refuseUnlessZero(record.takeIfAny(), "partition");
  }

  void declareVariable(Declaration& global, Entity& entity) {
    constexpr uint64_t kIsConstant = 1, kIsTagged = 4;
    Symbol& symbol = global.symbol;
    Operands record = operandsOf(entity);
    const uint64_t typeNumber = record.take(), flags = record.take();
    refuseUnlessZero(flags >> 2, "addrspace");
    entity.value = record.take() - 1;
    symbol.isDefined = entity.value != UINT64_MAX;
    qualify(global, record.takeFrom(kLinkages));
    const LlType type =
        symbol.isDefined ? file_->types.sizedAt(in_, typeNumber) : file_->types.at(in_, typeNumber);
    if (symbol.isDefined) symbol.alignment = file_->types.alignmentOf(type);
    setAlignment(symbol, record.take());
    setSection(symbol, record.take());
    // The rest is left out if it is all zeros.
    if (!record.empty()) {
      qualify(global, record.takeFrom(kVisibilities));
      setThreadModel(symbol, record.take());
      global.isUnnamed = record.take() == 1;
      global.isInitializedOutside = record.take() != 0;
      refuseUnlessZero(record.take(), "dllexport");
      setComdat(symbol, record.take());
      global.attributes = record.takeFrom(file_->attributes.all()).ofFunction;
      symbol.isImageLocal = record.take() != 0;
      refusePartition(record);
      refuseUnlessZero(record.takeIfAny() & kIsTagged, "sanitize_memtag");
      if (!record.empty()) out_.checkCodeModel(record.takeFrom(kCodeModels), entity.at);
    }
    using enum ModuleTranslator::Storage;
    out_.addVariable(global, (flags & kIsConstant) != 0 ? Constant : Variable, type);
  }

  void declareAlias(Declaration& global, Entity& entity) {
    Symbol& symbol = global.symbol;
    symbol.isIndirect = entity.code == ModuleCode::Ifunc;
    Operands record = operandsOf(entity);
    const LlType type = file_->types.at(in_, record.take());
    refuseUnlessZero(record.take(), "addrspace");
    entity.value = record.take();
    qualify(global, record.takeFrom(kLinkages));
    qualify(global, record.takeFrom(kVisibilities));
    if (!symbol.isIndirect) {
      refuseUnlessZero(record.take(), "dllexport");
      setThreadModel(symbol, record.take());
      record.take();
    }
    symbol.isImageLocal = record.takeIfAny() != 0;
    refusePartition(record);
    out_.addVariable(global, ModuleTranslator::Storage::Alias, type);
  }

  void declareFunction(Declaration& global, const Entity& entity) {
    Symbol& symbol = global.symbol;
    symbol.kind = SymbolKind::Function;
    symbol.isDefined = entity.body.has_value();
    Prototype& prototype = file_->prototypes[file_->globals.size()];
    Operands record = operandsOf(entity);
    prototype.type = record.take();
    prototype.convention = record.take(2)[0];
    qualify(global, record.takeFrom(kLinkages));
    prototype.attributes = &record.takeFrom(file_->attributes.all());
    global.attributes = prototype.attributes->ofFunction;
    setAlignment(symbol, record.take());
    setSection(symbol, record.take());
    qualify(global, record.takeFrom(kVisibilities));
    refuseUnlessZero(record.take(2)[0], "gc");
    refuseUnlessZero(record.take(), "prologue");
    refuseUnlessZero(record.take(), "dllexport");
    setComdat(symbol, record.take());
    refuseUnlessZero(record.take(), "prefix");
    prototype.personality = record.take();
    symbol.isImageLocal = record.take() != 0;
    refuseUnlessZero(record.takeIfAny(), "addrspace");
    refusePartition(record);
    if (entity.body && file_->hasFunctionPrefixes) attachPrefix(global, *entity.body);

    const auto hasVectorOver = [&](unsigned bits) {
      const LlType type = file_->types.peek(prototype.type);
      bool hasOne = false;
      for (uint64_t i = 0; type.is(LlType::Kind::Function) && i <= file_->types.memberCount(type);
           ++i) {
        const LlType member = file_->types.member(type, i).type;
        if (!member.isData() || file_->types.partCount(member) > TypeTable::kMaxParts) continue;
        file_->types.forEachLeaf(
            member, [&](LlType leaf, uint64_t /*offset*/) { hasOne |= isVectorOver(bits, leaf); });
      }
      return hasOne;
    };
    constexpr uint64_t kBitsPerInstruction = 64;
    std::optional<BodyEntry> body;
    if (entity.body)
      body = {file_->bodies.size(),
              size_t((entity.body->extent.end - entity.body->extent.begin) / kBitsPerInstruction)};
    if (out_.addFunction(global, body, hasVectorOver)) file_->bodies.push_back(entity.body.value());
  }

  void attachPrefix(Declaration& global, const Body& body) {
    const Extent attachments =
        Records(Block(in_, file_->blockInfo, body.extent), in_, false).attachments;
    if (attachments.code == BlockCode::None) return;
    Block block(in_, file_->blockInfo, attachments);
    if (!block.nextRecord()) return;
    for (Operands record = block.operands(); record.size() % 2 == 0 && !record.empty();) {
      const std::string_view kind = file_->metadata.nameOfKind(record.take());
      out_.attach(global, kind,
                  Datum::of(file_->metadata.nodeNumbered(record.take(), body.nodeShift)),
                  global.at);
    }
  }

  void declareLabels(Slice constants) {
    for (const Constant& constant : constants.in(file_->constants.all)) {
      if (constant.code != ConstantCode::BlockAddress) continue;
      const auto operands = Operands(in_, file_->constants.operandsOf(constant)).take(3);
      if (operands[1] >= entities_.size()) in_.failDamaged("a label has no function");
      const std::pair<uint32_t, uint64_t> key(file_->constants.all[operands[1]].payload,
                                              operands[2]);
      if (file_->labels.contains(key)) continue;
      if (const SymbolId label = out_.addLabel(key.first, std::to_string(key.second)))
        file_->labels[key] = label;
    }
  }

  Module& module_;
  std::shared_ptr<File> file_;
  Place in_;
  ModuleTranslator out_;
  const Location location_;
  std::string_view strings_;
  std::vector<std::string> sections_;
  std::vector<std::string> comdats_;
  std::vector<Entity> entities_;  ///< By their numbers as values.
  Vector<uint64_t> operands_;
  Vector<uint32_t> order_;  ///< The number of each of the file's `globals`.
  Vector<Extent> extents_;
  std::optional<std::unordered_set<std::string>> aliased_;
  bool isClosed_ = false;
  bool hasInfo_ = false;
};

}  // namespace

std::string tripleOfBitcode(const SourceText& source) {
  Place in(source);
  const BlockInfo none;
  for (Block block(in, none, findBlocks(in, none).module); block.nextRecord();) {
    Operands record = block.operands();
    if (block.code<ModuleCode>() == ModuleCode::Triple) return record.takeRest();
  }
  return "";
}

void readBitcode(const SourceText& source, Module& module) { ModuleReader(source, module).run(); }

}  // namespace tenon::ll::bc
