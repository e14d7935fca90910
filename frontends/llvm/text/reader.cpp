// The syntax of a file's globals.

#include "tenon/frontends/llvm/text/reader.h"

#include <fmt/core.h>

#include <memory>
#include <optional>
#include <unordered_set>

#include "tenon/frontends/llvm/text/data.h"
#include "tenon/frontends/llvm/text/outline.h"

namespace tenon::ll {
namespace {

constexpr auto kThreadModels = keywords<ThreadModel>({{"localdynamic", ThreadModel::Dynamic},
                                                      {"initialexec", ThreadModel::InitialExec},
                                                      {"localexec", ThreadModel::LocalExec}});

/// Marks for instrumentation that is in the IR by now.
constexpr WordList kHarmlessProperties =
    "no_sanitize_address no_sanitize_hwaddress sanitize_address_dyninit";
/// The name in the object file.
std::string symbolNameOf(std::string_view spelling) {
  if (isDigit(spelling[0])) return fmt::format("__unnamed_{}", spelling);
  if (spelling[0] == '"') spelling = spelling.substr(1, spelling.size() - 2);
  return symbolNamed(unescaped(spelling));
}

class ModuleReader {
 public:
  ModuleReader(const SourceText& source, Module& module)
      : module_(module),
        file_(std::make_shared<File>(source, module)),
        in_(file_->source, source.text().begin()),
        out_(file_, file_->types, in_, module,
             [this](std::string_view name) { return isAliased(name); }) {}

  void run() {
    parts_ = outline(*file_, module_, out_);
    out_.addMetadata(file_->metadata, file_->metadata.named());
    file_->types.readDefinitions(in_, parts_.types);
    for (const char* at : parts_.comdats) readComdat(at);
    file_->globals.reserve(parts_.entities.size());
    module_.symbols.reserve(module_.symbols.size() + parts_.entities.size());

    values_.resize(parts_.entities.size());
    for (const Outline::Entity& entity : parts_.entities) {
      in_.moveTo(entity.start);
      Declaration global{.at = entity.start, .location = entity.location};
      in_.peek() == '@' ? declareVariable(global) : declareFunction(global, entity);
    }
    for (const char* at : parts_.blockAddresses) declareLabel(at);
    DataReader reader(*file_, module_);
    out_.finish([&](uint32_t global, LlType type, Data& data, bool onlyMentions) {
      reader.read(values_[global], type, data, onlyMentions);
    });
  }

 private:
  bool isAliased(std::string_view name) {
    if (!aliased_) {
      aliased_.emplace();
      Scanner in = in_;
      for (const Outline::Entity& entity : parts_.entities) {
        in.moveTo(entity.start);
        const std::string_view line = in.restOfLine();
        if (line[0] != '@' || line.find(" alias ") == line.npos || line.ends_with('@')) continue;
        in.moveTo(&line[line.rfind('@') + 1]);
        if (isOfClass(in.peek(), kInName) || line.rfind("@\"") == line.rfind('@'))
          aliased_->insert(symbolNameOf(in.readName()));
      }
    }
    return aliased_->contains(std::string(name));
  }

  void readComdat(const char* at) {
    in_.moveTo(at);
    std::string name = symbolNameOf(in_.readName('$'));
    in_.expect('=');
    in_.expect("comdat");
    at = in_.position();
    if (!out_.addComdat(std::move(name), in_.readName())) in_.refuse(at, "kind of comdat");
  }

  void readQualifiers(Declaration& global) {
    while (const Qualifier* qualify = in_.accept(kQualifiers)) {
      if (*qualify != nullptr) (*qualify)(global);
      if (!global.symbol.isThreadLocal || !in_.accept('(')) continue;
      global.symbol.threadModel = in_.expect(kThreadModels, "a model of thread-local storage");
      in_.expect(')');
    }
  }

  /// Reads a section, a comdat or an alignment, if there is one here.
  bool readPlacement(Symbol& symbol) {
    if (in_.accept("align")) {
      symbol.alignment = in_.readAlignment();
    } else if (in_.accept("section")) {
      symbol.section = unescaped(in_.readString());
    } else if (in_.accept("comdat")) {
      const bool isNamed = in_.accept('(');
      out_.putInComdat(symbol, isNamed ? symbolNameOf(in_.readName('$')) : symbol.name);
      if (isNamed) in_.expect(')');
    } else {
      return false;
    }
    return true;
  }

  void readAttachments(Declaration& global) {
    for (const char* start = in_.position(); in_.accept('!'); start = in_.position()) {
      const std::string_view kind = in_.readName();
      const char* node = in_.position();
      in_.expect('!');
      in_.peek() == '{' ? in_.readList('{', '}', [&] { in_.skipItem(); })
                        : static_cast<void>(in_.readName());
      in_.skipParentheses();
      out_.attach(global, kind, datumOf({node, in_.position()}), start);
    }
  }

  void readVariableProperties(Declaration& global) {
    while (in_.accept(',')) {
      const char* start = in_.position();
      if (in_.peek() == '!') {
        readAttachments(global);
      } else if (in_.accept("code_model")) {
        out_.checkCodeModel(in_.readString(), start);
      } else if (!readPlacement(global.symbol) && !kHarmlessProperties.contains(in_.readName())) {
        in_.refuse(start, "property");
      }
    }
  }

  /// They follow its properties, or else end the text of its `value`.
  FunctionAttributes readVariableAttributes(std::string_view value) {
    const size_t last = value.find_last_not_of("0123456789 \t\r");
    if (last != value.npos && value[last] == '#')
      in_.fail("a variable's attributes are not supported unless an alignment comes before them");
    FunctionAttributes attributes;
    while ((in_.peek() == '#' || in_.peek() == '"') && file_->attributes.read(in_, attributes)) {
    }
    return attributes;
  }

  void declareVariable(Declaration& global) {
    using enum ModuleTranslator::Storage;
    global.name = in_.readName('@');
    in_.expect('=');
    Symbol& symbol = global.symbol;
    symbol = {.name = symbolNameOf(global.name), .kind = SymbolKind::Data, .isDefined = true};
    readQualifiers(global);
    const char* kind = in_.position();
    if (in_.accept("addrspace")) in_.refuse(kind, "kind of global");
    symbol.isIndirect = in_.accept("ifunc");
    const auto storage = symbol.isIndirect || in_.accept("alias") ? Alias
                         : in_.accept("constant")                 ? Constant
                                                                  : Variable;
    if (storage == Variable) in_.expect("global");

    TypeReader& types = file_->types;
    const bool hasData = symbol.isDefined && storage != Alias;
    const LlType type = hasData ? types.readSized(in_) : types.read(in_);
    if (hasData) symbol.alignment = types.alignmentOf(type);
    if (storage == Alias) {
      in_.expect(',');
      // LLVM writes no type before a constant expression here.
      if (!kOperations.match(in_.position())) types.read(in_);
    }
    const char* value = values_[file_->globals.size()] = in_.position();
    in_.skipItem();
    const char* end = in_.position();
    readVariableProperties(global);
    global.attributes = readVariableAttributes({value, end});
    out_.addVariable(global, storage, type);
  }

  void declareFunction(Declaration& global, const Outline::Entity& entity) {
    in_.readName();
    global.symbol = {.kind = SymbolKind::Function, .isDefined = entity.open != nullptr};
    readAttachments(global);
    readQualifiers(global);
    const char* prototype = in_.position();
    // What a declaration takes and returns matters only where it is called.
    while (in_.peek() != '@') {
      if (in_.atLineEnd()) in_.failExpecting("the function's name");
      in_.peek() == '"' ? static_cast<void>(in_.readString()) : in_.advance(1);
    }
    global.name = in_.readName('@');
    global.symbol.name = symbolNameOf(global.name);
    if (in_.peek() != '(') in_.expect('(');
    in_.skipParentheses();
    const std::string_view signature(prototype, in_.position());
    const char* personality = readFunctionProperties(global);

    const uint32_t index = file_->globals.size();
    std::optional<BodyEntry> body;
    if (entity.open)
      body = {file_->bodies.size(), (entity.close - entity.open) / kBytesPerInstruction};
    if (out_.addFunction(global, body,
                         [&](unsigned bits) { return hasVectorOver(bits, signature); })) {
      file_->bodies.push_back(
          {index, prototype, entity.open, entity.close, entity.location, personality});
    }
    if (mayChangePassing(signature)) file_->globals[index].passingPrototype = prototype;
  }

  /// The first three end `zeroext` and `signext`: a search is quicker from a rare letter.
  static bool mayChangePassing(std::string_view signature) {
    return std::ranges::any_of(
        std::array{"xt ", "xt,", "xt)", "byval(", "sret("},
        [&](const char* word) { return signature.find(word) != signature.npos; });
  }

  /// A vector in memory, as in `byval(<8 x float>)`, does not count.
  bool hasVectorOver(unsigned bits, std::string_view signature) {
    Scanner in = in_;
    for (const char& first : signature) {
      if (first != '<' || !isDigit((&first)[1]) ||
          std::string_view(signature.begin(), &first).ends_with("byval("))
        continue;
      in.moveTo(&first);
      if (isVectorOver(bits, file_->types.read(in))) return true;
    }
    return false;
  }

  /// Gives where its personality is, if it has one.
  const char* readFunctionProperties(Declaration& global) {
    const char* personality = nullptr;
    for (;;) {
      const char* start = in_.position();
      if (in_.accept("local_unnamed_addr") || in_.accept("unnamed_addr")) continue;
      if (in_.accept("gc") || in_.accept("prefix") || in_.accept("prologue") ||
          in_.accept("partition") || in_.accept("addrspace")) {
        in_.refuse(start, "function property");
      }
      if (in_.accept("personality")) {
        personality = in_.position();
        const std::string_view rest = in_.restOfLine();
        in_.moveTo(rest.data() + std::min(rest.find(" !"), rest.size()));
        in_.advance(0);
      } else if (readPlacement(global.symbol) || file_->attributes.read(in_, global.attributes)) {
        continue;
      }
      readAttachments(global);
      return personality;
    }
  }

  void declareLabel(const char* at) {
    in_.moveTo(at);
    in_.expect('(');
    const uint32_t function = file_->readGlobal(in_);
    in_.expect(',');
    const std::string_view block = in_.readName('%');
    if (file_->labels.contains({function, block})) return;
    if (const SymbolId label = out_.addLabel(function, block))
      file_->labels[{function, block}] = label;
  }

  Module& module_;
  std::shared_ptr<File> file_;
  Scanner in_;
  ModuleTranslator out_;
  Outline parts_;
  std::optional<std::unordered_set<std::string>> aliased_;
  std::vector<const char*> values_;  ///< Where each global's is.
};

}  // namespace

uint32_t File::readGlobal(Scanner& in) const {
  const char* start = in.position();
  const auto index = globalNames.find(in.readName('@'));
  if (!index) in.failAt(start, fmt::format("'{}' is not defined", in.nameAt(start)));
  return *index;
}

const Global& File::readCallee(Scanner& in, Global& undeclared) const {
  const char* start = in.position();
  const std::string_view name = in.readName('@');
  if (const auto index = globalNames.find(name)) return globals[*index];
  if (isReserved(name)) return undeclared = {.intrinsic = findIntrinsic(name, system)};
  in.moveTo(start);
  return globals[readGlobal(in)];
}

std::string_view tripleOfText(const SourceText& source) {
  Scanner in(source, source.text().begin());
  in.advance(0);
  for (in.skipLineBreaks(); !in.atEnd(); in.skipLineBreaks()) {
    if (in.accept("target") && in.accept("triple") && in.accept('=')) return in.readString();
    in.skipRestOfLine();
  }
  return {};
}

void readText(const SourceText& source, Module& module) { ModuleReader(source, module).run(); }

}  // namespace tenon::ll
