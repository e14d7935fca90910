// Reads a `.tn` file in two rounds. The first reads types and the head of every declaration, and
// links each name into the module. The second reads the definitions, which may then use any name.
#include "tenon/ir/limits.h"
#include "tenon/ir/linking.h"
#include "tenon/ir/nesting/scopes.h"
#include "tenon/ir/text/body_reader.h"
#include "tenon/ir/text/syntax.h"
#include "tenon/ir/text/text.h"

namespace tenon {
namespace text {
namespace {

class ModuleReader : Parser {
 public:
  ModuleReader(const SourceText& source, Module& module)
      : Parser(source, module),
        linker_(module, [this](std::string_view name) { return isAliased(name); }),
        captures_(*this),
        bodies_(*this, captures_) {}

  void read() {
    readVersion();
    while (!peek().is(TokenKind::End)) {
      readHead();
      expect(TokenKind::LineBreak, "the end of the line");
    }
    captures_.resolve();
    for (const Pending& item : pending_) {
      seek(*item.rest);
      (this->*item.finish)(item);
    }
    checkAliases();
    linker_.finish();
  }

 private:
  /// A definition whose head has been read.
  struct Pending {
    void (ModuleReader::*finish)(const Pending&);
    const Token* keyword;
    const Token* name = nullptr;
    const Token* rest = nullptr;
    Linker::Linked linked;
    bool hasAlignment = false;
    TextId text;
  };

  // The first round.

  bool isAliased(std::string_view name) const {
    bool isInAlias = false;
    for (const Token* token = start_; !token->is(TokenKind::End); token = &after(*token)) {
      isInAlias = isWord(*token, "alias") || (isInAlias && !token->is(TokenKind::LineBreak));
      if (isInAlias && token->is('=') && after(*token).is(TokenKind::Global) &&
          spelling(after(*token)) == name)
        return true;
    }
    return false;
  }

  void readVersion() {
    if (!accept("tenon")) return;
    const Token& number = peek();
    const uint64_t version = parseCount(UINT32_MAX);
    if (version == 0 || version > kFormatVersion) {
      fail(number, "this file is in version {} of the format, and the newest known is {}", version,
           kFormatVersion);
    }
    endStatement();
  }

  void readHead() {
    const Token& first = peek();
    if (accept("struct") || accept("union")) return parseRecord(isWord(first, "union"));
    if (accept("collected")) return readCollected(first);
    if (accept("omitted"))
      fail(first, "this listing leaves out {}, so it cannot be read back", spelling(peek()));
    if (accept("layout")) return parseLayout();
    if (accept("constructor") || accept("destructor")) {
      pending_.push_back({&ModuleReader::readInitializer, &first, nullptr, &peek()});
      return skipStatement();
    }
    Symbol symbol;
    readQualifiers(symbol);
    const Token& keyword = peek();
    if (accept("declare")) return readDeclaration(symbol);
    symbol.isDefined = true;
    if (accept("function")) return readFunctionHeads(keyword, symbol);
    if (accept("data") || accept("constant")) return readDataHead(keyword, symbol);
    if (accept("alias")) return readAliasHead(keyword, symbol);
    failExpecting("'function', 'data', 'constant', 'declare', 'struct' or another declaration");
  }

  void readCollected(const Token& keyword) {
    expect("closures");
    if (hasEarlierNesting_ && !module().collectsClosures) {
      fail(keyword, "an earlier file uses closures that are not collected");
    }
    module().collectsClosures = true;
  }

  void readQualifiers(Symbol& symbol) {
    while ((symbol.linkage == Linkage::External && acceptName(kLinkages, symbol.linkage)) ||
           (symbol.visibility == Visibility::Default &&
            acceptName(kVisibilities, symbol.visibility)) ||
           acceptFlag(kSymbolFlags, symbol) || acceptName(kThreadModels, symbol.threadModel)) {
    }
  }

  void readKind(Symbol& symbol) {
    if (!isWord(peek(), "label")) acceptName(kSymbolKinds, symbol.kind);
  }

  bool acceptPlacement(Symbol& symbol) {
    if (accept("align")) {
      symbol.alignment = parseAlignment();
    } else if (accept("section")) {
      symbol.section = spelling(expect(TokenKind::String, "the section's name in quotes"));
    } else if (accept("prefix")) {
      symbol.prefix = bitsOf(parseLiteral(), kI64).low();
    } else if (accept("comdat")) {
      symbol.comdat = spelling(expect(TokenKind::String, "the group's name in quotes"));
    } else {
      return false;
    }
    return true;
  }

  const Token& expectGlobal() { return expect(TokenKind::Global, "an '@name'"); }

  Linker::Linked link(const Token& name, Symbol symbol) {
    Global& global = globalNamed(name);
    if (global.declaration) {
      fail(name, "{} is already declared on line {}", describe(name), global.declaration->line);
    }
    if (symbol.isThreadLocal && symbol.kind == SymbolKind::Function) {
      fail(name, "a function cannot be thread-local");
    }
    if (symbol.linkage == Linkage::Common &&
        (symbol.kind != SymbolKind::Data || !symbol.isDefined)) {
      fail(name, "only a definition of data can be 'common'");
    }
    symbol.name = spelling(name);
    const Linker::Linked linked = linker_.link(std::move(symbol), locationOf(name));
    global.symbol = linked.symbol;
    global.declaration = &name;
    return linked;
  }

  void readPrototype(const Token& name) {
    const Prototype& prototype = prototypes_.emplace_back(parsePrototype());
    if (prototype.view().isVariadic() && prototype.fixedCount != prototype.parameters.size()) {
      fail(name, "'...' must come after the last parameter");
    }
    globalNamed(name).prototype = &prototype;
  }

  void readDeclaration(Symbol symbol) {
    readKind(symbol);
    const Token& name = expectGlobal();
    if (symbol.isModuleLocal()) fail(name, "an internal or private symbol must be defined");
    if (symbol.kind != SymbolKind::Data && peek().is('(')) {
      symbol.kind = SymbolKind::Function;
      readPrototype(name);
    }
    while (acceptPlacement(symbol)) {
    }
    link(name, std::move(symbol));
  }

  /// Reads the heads of a function and of all those inside it, and skips their statements. Declares
  /// labels on the way, since data may name them.
  void readFunctionHeads(const Token& keyword, Symbol symbol) {
    mayHoldFunctions_ = symbol.linkage != Linkage::Weak;
    std::vector<TextId> open{readFunctionHead(keyword, std::move(symbol), {})};
    for (bool startsLine = true; !open.empty();) {
      const Token& token = take();
      if (token.is('}')) {
        captures_[open.back()].close = &token;
        open.pop_back();
      } else if (token.is(TokenKind::End) || token.is('{')) {
        const Token& name = after(*captures_[open.back()].keyword);
        fail(name, "the body of {} has no closing '}}'", describe(name));
      } else if (startsLine && captures_.startsFunction(token)) {
        if (open.size() > kMaxNestingDepth) {
          fail(token, "functions may nest only {} deep", kMaxNestingDepth);
        }
        const Symbol nested{.linkage = Linkage::Internal,
                            .isDefined = true,
                            .parent = captures_[open.back()].symbol};
        open.push_back(readFunctionHead(token, nested, open.back()));
        continue;
      } else if (startsLine && isWord(token, "label") && peek().is(TokenKind::Global)) {
        link(take(), {.kind = SymbolKind::Label, .linkage = Linkage::Private, .isDefined = true});
      }
      startsLine = token.is(TokenKind::LineBreak);
      if (!startsLine && !open.empty()) skipToBreakOrBrace();
    }
  }

  TextId readFunctionHead(const Token& keyword, Symbol symbol, TextId parent) {
    symbol.kind = SymbolKind::Function;
    const Token& name = expectGlobal();
    readPrototype(name);
    const Prototype* prototype = globalNamed(name).prototype;
    const Token& rest = peek();
    Function scratch(module(), {});
    readFunctionAttributes(scratch, symbol);
    if (parent) {
      if (prototype->view().isVariadic()) fail(name, "a nested function cannot be variadic");
      if (!mayHoldFunctions_) {
        fail(name, "a weak function cannot have functions inside it");
      }
      module().usesNesting = true;
    }
    const Linker::Linked linked = link(name, std::move(symbol));
    const TextId text = captures_.add({linked.symbol, parent, prototype, &keyword, &peek()});
    pending_.push_back({&ModuleReader::readFunction, &keyword, &name, &rest, linked, false, text});
    expect('{');
    return text;
  }

  void readFunctionAttributes(Function& function, Symbol& symbol) {
    while (acceptFlag(kFunctionFlags, function) || acceptPlacement(symbol)) {
    }
    bodies_.resetSourceFile();
    if (accept("at")) {
      function.sourceLocation = bodies_.parseLocation();
    } else if (module().keepsLocations) {
      function.sourceLocation = function.origin;
    }
    accept(TokenKind::LineBreak);
  }

  void readDataHead(const Token& keyword, Symbol symbol) {
    symbol.kind = SymbolKind::Data;
    const Token& name = expectGlobal();
    const Token& rest = peek();
    Data scratch;
    symbol.alignment = 0;
    readDataAttributes(scratch, symbol);
    const bool hasAlignment = symbol.alignment != 0;
    if (!hasAlignment) symbol.alignment = 1;
    pending_.push_back({&ModuleReader::readData, &keyword, &name, &rest,
                        link(name, std::move(symbol)), hasAlignment});
    skipStatement();
  }

  /// Gives whether the data is packed.
  bool readDataAttributes(Data& data, Symbol& symbol) {
    bool isPacked = false;
    while (!accept('=')) {
      if (accept("packed")) {
        isPacked = true;
      } else if (accept("mergeable")) {
        data.isMergeable = true;
      } else if (!acceptPlacement(symbol)) {
        failExpecting("'='");
      }
    }
    return isPacked;
  }

  void readAliasHead(const Token& keyword, Symbol symbol) {
    readKind(symbol);
    const Token& name = expectGlobal();
    expect('=');
    pending_.push_back(
        {&ModuleReader::readAlias, &keyword, &name, &peek(), link(name, std::move(symbol))});
    skipStatement();
  }

  // The second round.

  void readFunction(const Pending& item) {
    const Prototype& prototype = *globalNamed(*item.name).prototype;
    const Location origin = locationOf(*item.name);
    Function function(module(), item.linked.symbol);
    function.origin = origin;
    function.setSignature(prototype.view());
    Symbol scratch;
    readFunctionAttributes(function, scratch);
    bodies_.read(function, captures_[item.text]);
    function.symbol = item.linked.definition;
    if (function.symbol) module().define(std::move(function), origin);
  }

  void readData(const Pending& item) {
    Data data{.symbol = item.linked.symbol, .isConstant = isWord(*item.keyword, "constant")};
    Symbol scratch;
    const bool isPacked = readDataAttributes(data, scratch);
    uint32_t alignment = 1;
    const Token& first = peek();
    Type type;
    size_t items = 0;
    bool isUniform = true;
    do {
      const Type before = type;
      alignment = std::max(alignment, readItem(data, type, isPacked));
      isUniform &= items++ == 0 || type == before;
    } while (accept(','));
    endStatement();

    if (item.linked.definition) data.symbol = item.linked.definition;
    Symbol& symbol = module().symbols[data.symbol];
    if (!item.hasAlignment) symbol.alignment = std::max(symbol.alignment, alignment);
    if (!item.linked.definition) return;
    if (symbol.linkage == Linkage::Common &&
        (data.isConstant || !data.bytes.empty() || !data.addresses.empty())) {
      fail(*item.name, "'common' data must be writable and all zero");
    }
    if (module().keepsLocations && symbol.linkage != Linkage::Private) {
      describeData(module(), data.symbol, spelling(*item.name),
                   describeItems(first, items, isUniform ? type : kVoid, data.size));
    }
    module().data.push_back(std::move(data));
  }

  /// As the type that `zero` names, as one scalar or an array of them, or else as bytes.
  DebugId describeItems(const Token& first, size_t items, Type type, uint64_t bytes) {
    Descriptions& types = module().descriptions;
    if (items == 1 && isWord(first, "zero") && startsShape(after(first))) {
      const Token& end = peek();
      seek(after(first));
      const DebugId named = parseShape().description;
      seek(end);
      if (named) return named;
    }
    if (type.isVoid() || items * type.bytes() != bytes)
      return types.arrayOf(types.scalar(kI8), bytes);
    return items == 1 ? types.scalar(type) : types.arrayOf(types.scalar(type), items);
  }

  /// Gives the item's alignment. `type` carries over from one scalar to the next.
  uint32_t readItem(Data& data, Type& type, bool isPacked) {
    const Token& start = peek();
    const auto alignTo = [&](uint32_t alignment) {
      if (isPacked) return 1U;
      data.size = alignUp(data.size, alignment);
      return alignment;
    };
    if (accept(TokenKind::String)) {
      append(data, start, spelling(start));
      return 1;
    }
    if (accept("zero")) {
      // A count of bytes is padding: it asks for alignment only as the start of the data.
      const bool isPadding = !startsShape(peek()) && data.size != 0;
      const auto [bytes, natural] = parseExtent();
      const uint32_t alignment = alignTo(isPadding ? 1 : natural);
      data.size += bytes;
      if (data.size > lowMask(module().pointerType.bits() - 1))
        fail(start, "the data is too large");
      return alignment;
    }
    if (startsShape(start)) {
      type = parseScalar();
    } else if (start.is(TokenKind::Global) || isWord(start, "null")) {
      type = module().pointerType;
    } else if (type.isVoid()) {
      failExpecting("a type, a string, an '@name' or 'zero'");
    }
    const uint32_t natural = naturalAlignment(type, module().pointerType);
    const uint32_t alignment = alignTo(natural);
    peek().is(TokenKind::Global) ? readAddress(data, type) : readScalar(data, type);
    // As in C, an f80 or an odd integer takes up a multiple of its alignment.
    alignTo(natural);
    return alignment;
  }

  void append(Data& data, const Token& token, std::string_view bytes) const {
    const std::string_view kept = bytes.substr(0, bytes.find_last_not_of('\0') + 1);
    if (!kept.empty()) {
      if (data.size > kLargestInitializer) fail(token, "data past the first GiB must be zero");
      data.bytes.resize(data.size);
      data.bytes.insert(data.bytes.end(), kept.begin(), kept.end());
    }
    data.size += bytes.size();
  }

  void readScalar(Data& data, Type type) {
    const Token& start = peek();
    const WideInt bits = bitsOf(parseLiteral(), type);
    std::string bytes(type.bytes(), '\0');
    for (size_t i = 0; i < bytes.size(); ++i)
      bytes[i] = static_cast<char>(bits.words()[i / 8] >> i % 8 * 8);
    append(data, start, bytes);
  }

  SymbolId parseAddressedSymbol() {
    const Token& name = peek();
    const SymbolId symbol = parseGlobal().symbol;
    if (module().symbols[symbol].isThreadLocal) {
      fail(name, "{} is thread-local, so its address is not a constant", describe(name));
    }
    if (module().symbols[symbol].parent)
      fail(name, "{} is nested, so it has no address", describe(name));
    return symbol;
  }

  void readAddress(Data& data, Type type) {
    const Token& start = peek();
    DataAddress address{data.size, static_cast<uint8_t>(type.bytes()), parseAddressedSymbol()};
    if (peek().is('-') && after(peek()).is(TokenKind::Global)) {
      take();
      address.minus = parseAddressedSymbol();
    }
    const bool isWholeWord = type == kI8 || type == kI16 || type == kI32 || type == kI64;
    if (address.minus ? !isWholeWord : type != module().pointerType) {
      fail(start, "{} cannot hold this address", printType(type));
    }
    address.addend = parseOffset();
    data.addresses.push_back(address);
    data.size += address.bytes;
  }

  void readAlias(const Pending& item) {
    const Token& name = peek();
    const SymbolId target = parseGlobal().symbol;
    const int64_t offset = parseOffset();
    endStatement();
    const Symbol& original = module().symbols[target];
    if (!original.isDefined) fail(name, "an alias needs a definition of {}", describe(name));
    if (!item.linked.definition) return;
    Symbol& symbol = module().symbols[item.linked.definition];
    if (symbol.isThreadLocal != original.isThreadLocal) {
      fail(*item.name, "an alias must be 'threadlocal' exactly when its target is");
    }
    if (symbol.kind == SymbolKind::Unknown) symbol.kind = original.kind;
    module().aliases.push_back({item.linked.definition, target, offset});
    aliases_.emplace_back(item.name, module().aliases.back());
  }

  /// Follows each chain of aliases, marking it, until it ends or joins one that is marked.
  void checkAliases() const {
    if (aliases_.empty()) return;
    IdVector<SymbolId, SymbolId> targets(module().symbols.size());
    IdVector<SymbolId, const Token*> marks(module().symbols.size());
    for (const auto& [name, alias] : aliases_) targets[alias.symbol] = alias.target;
    for (const auto& [name, alias] : aliases_) {
      SymbolId symbol = alias.symbol;
      for (; symbol && !marks[symbol]; symbol = targets[symbol]) marks[symbol] = name;
      if (symbol && marks[symbol] == name)
        fail(*name, "{} leads to a cycle of aliases", describe(*name));
    }
  }

  void readInitializer(const Pending& item) {
    const Token& name = peek();
    Initializer initializer{parseGlobal().symbol};
    if (module().symbols[initializer.function].kind == SymbolKind::Data) {
      fail(name, "{} is not a function", describe(name));
    }
    if (accept("priority")) initializer.priority = parseCount(Initializer::kDefaultPriority);
    if (accept("key")) initializer.key = parseGlobal().symbol;
    endStatement();
    const bool isConstructor = isWord(*item.keyword, "constructor");
    (isConstructor ? module().constructors : module().destructors).push_back(initializer);
  }

  const Token* start_ = &peek();
  bool hasEarlierNesting_ = module().usesNesting;
  /// Of the outermost function being read: no other file's definition can replace it.
  bool mayHoldFunctions_ = true;
  Linker linker_;
  Captures captures_;
  BodyReader bodies_;
  std::vector<Pending> pending_;
  std::deque<Prototype> prototypes_;
  std::vector<std::pair<const Token*, SymbolAlias>> aliases_;
};

}  // namespace
}  // namespace text

void readTenon(const SourceText& source, Module& module) {
  text::ModuleReader(source, module).read();
}

}  // namespace tenon
