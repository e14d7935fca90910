// Prints everything in a module that lies outside its functions.
#include <ranges>
#include <utility>

#include "tenon/ir/text/syntax.h"
#include "tenon/ir/text/text.h"
#include "tenon/ir/text/writer.h"

namespace tenon {
namespace text {
namespace {

class DeclarationPrinter : Writer {
 public:
  explicit DeclarationPrinter(const Module& module) : module_(module) {}

  std::string print() {
    format("tenon {}\n", kFormatVersion);
    putOmissions();
    for (const AggregateId id : module_.aggregates.ids()) putLayout(id);
    for (const Symbol& symbol : module_.symbols) {
      if (!symbol.isDefined && symbol.kind != SymbolKind::Label) putDeclaration(symbol);
    }
    if (module_.collectsClosures && module_.usesNesting) put("collected closures\n");
    for (const Data& data : module_.data) putData(data);
    for (const SymbolAlias& alias : module_.aliases) putAlias(alias);
    for (const Initializer& entry : module_.constructors) putInitializer("constructor", entry);
    for (const Initializer& entry : module_.destructors) putInitializer("destructor", entry);
    return take();
  }

 private:
  /// Shorter runs of zeros stay inside strings.
  static constexpr uint64_t kShortestZeroRun = 16;
  static constexpr uint64_t kBytesPerLine = 64;

  /// The text is portable, so it has no words for these. They must not get lost in silence.
  void putOmissions() {
    const Demands& demands = module_.demands;
    for (const auto& [isThere, what] : std::initializer_list<std::pair<bool, const char*>>{
             {module_.hasAssembly, "inline assembly"},
             {demands.restrictsTarget(), "limits on registers or alignment"},
             {demands.largestNearData.has_value(), "a code model"},
             {demands.marksBranchTargets || demands.suitsShadowStack || demands.signsAnywhere,
              "control-flow protection"},
             {demands.guard != GuardPlace(), "the place of the stack guard"}}) {
      if (isThere) format("omitted \"{}\"\n", what);
    }
  }

  void putLayout(AggregateId id) {
    const Aggregate& aggregate = module_.aggregates[id];
    // Conventions ask this only of a struct that might travel as one or two scalars, with a float.
    const auto isFloat = [](const Aggregate::Field& field) { return field.type.isFloat(); };
    const bool isMixed = !aggregate.isPlainlyNumeric && aggregate.fields.size() <= 2 &&
                         std::ranges::any_of(aggregate.fields, isFloat);
    format("layout S{} size {} align {}{} {{", id.index, aggregate.bytes, aggregate.alignment,
           isMixed ? " mixed" : "");
    const char* separator = "";
    for (const Aggregate::Field& field : aggregate.fields) {
      format("{} {} at {}", separator, printType(field.type), field.offset);
      separator = ",";
    }
    put(" }\n");
  }

  void putDeclaration(const Symbol& symbol) {
    putQualifiers(symbol);
    put("declare");
    putName(kSymbolKinds, symbol.kind);
    put(" ");
    putSymbol(symbol);
    putPlacement(symbol);
    put("\n");
  }

  void putData(const Data& data) {
    const Symbol& symbol = module_.symbols[data.symbol];
    putQualifiers(symbol);
    put(data.isConstant ? "constant " : "data ");
    putSymbol(symbol);
    putPlacement(symbol, true);
    if (data.isMergeable) put(" mergeable");
    const auto isMisaligned = [](const DataAddress& field) { return field.offset % field.bytes; };
    if (std::any_of(data.addresses.begin(), data.addresses.end(), isMisaligned)) put(" packed");

    separator_ = " = ";
    uint64_t position = 0;
    for (const DataAddress& address : data.addresses) {
      putBytes(data, position, address.offset);
      putAddress(address);
      position = address.offset + address.bytes;
    }
    putBytes(data, position, data.size);
    put(data.size == 0 ? " = zero 0\n" : "\n");
  }

  void startItem() {
    put(separator_);
    separator_ = ",\n    ";
  }

  void putBytes(const Data& data, uint64_t position, uint64_t end) {
    const auto byteAt = [&](uint64_t at) { return at < data.bytes.size() ? data.bytes[at] : 0; };
    const auto zerosFrom = [&](uint64_t start) {
      const uint64_t stored = std::min<uint64_t>(end, data.bytes.size());
      uint64_t at = start;
      while (at < stored && data.bytes[at] == 0) ++at;
      return (at >= stored ? end : at) - start;
    };
    while (position < end) {
      startItem();
      const uint64_t zeros = zerosFrom(position);
      if (zeros >= kShortestZeroRun || position + zeros == end) {
        format("zero {}", zeros);
        position += zeros;
        continue;
      }
      std::string line;
      while (position < end && line.size() < kBytesPerLine &&
             zerosFrom(position) < kShortestZeroRun) {
        line += static_cast<char>(byteAt(position++));
      }
      putString(line);
    }
  }

  void putAddress(const DataAddress& address) {
    startItem();
    format("i{} ", address.bytes * 8);
    putSymbol(module_.symbols[address.symbol]);
    if (address.minus) {
      put(" - ");
      putSymbol(module_.symbols[address.minus]);
    }
    if (address.addend != 0) putOffset(address.addend);
  }

  void putAlias(const SymbolAlias& alias) {
    const Symbol& symbol = module_.symbols[alias.symbol];
    putQualifiers(symbol);
    put("alias");
    putName(kSymbolKinds, symbol.kind);
    put(" ");
    putSymbol(symbol);
    put(" = ");
    putSymbol(module_.symbols[alias.target]);
    if (alias.offset != 0) putOffset(alias.offset);
    put("\n");
  }

  void putInitializer(std::string_view keyword, const Initializer& initializer) {
    format("{} ", keyword);
    putSymbol(module_.symbols[initializer.function]);
    if (initializer.priority != Initializer::kDefaultPriority) {
      format(" priority {}", initializer.priority);
    }
    if (initializer.key) {
      put(" key ");
      putSymbol(module_.symbols[initializer.key]);
    }
    put("\n");
  }

  const Module& module_;
  std::string_view separator_;
};

}  // namespace
}  // namespace text

std::string printType(Type type) {
  switch (type.kind()) {
    case Type::Kind::Integer: return fmt::format("i{}", type.bits());
    case Type::Kind::Float: return fmt::format("f{}", type.bits());
    case Type::Kind::Vector: return fmt::format("{}x{}", printType(type.lane()), type.lanes());
    case Type::Kind::Reference: return "ref";
    case Type::Kind::Void: break;
  }
  return "void";
}

std::string printDeclarations(const Module& module) {
  return text::DeclarationPrinter(module).print();
}

std::string printModule(Module& module) {
  // Bodies come first, since making one may declare a runtime helper.
  std::string bodies;
  // Null stands for a closing brace.
  std::vector<const Definition*> pending;
  IdVector<SymbolId, std::vector<const Definition*>> children(module.symbols.size());
  for (const Definition& definition : module.functions | std::views::reverse) {
    const SymbolId parent = module.symbols[definition.symbol].parent;
    (parent ? children[parent] : pending).push_back(&definition);
  }
  while (!pending.empty()) {
    const Definition* definition = std::exchange(pending.back(), nullptr);
    if (definition == nullptr) {
      bodies += "}\n";
      pending.pop_back();
      continue;
    }
    bodies += '\n' + printOpenFunction(module.bodyOf(*definition));
    appendTo(pending, children[definition->symbol]);
  }
  return printDeclarations(module) + bodies;
}

}  // namespace tenon
