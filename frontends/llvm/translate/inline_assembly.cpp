// GNU inline assembly: chooses the kind of place for each operand among those that its constraint
// offers, and turns values into what a register holds, and back.
//
// A constant that fits comes first, then a register, and last memory. So only the numbers of the
// registers are left to the back end.

#include <fmt/core.h>

#include <algorithm>

#include "tenon/frontends/llvm/translate/translator.h"
#include "tenon/ir/assembly_dialect.h"

namespace tenon::ll {
namespace {

using PlaceKind = AssemblyOperand::Kind;

constexpr unsigned kFloatStackDepth = 8;

/// Of `st` or `st(n)`.
std::optional<unsigned> floatStackDepthOf(std::string_view name) {
  if (name == "st") return 0;
  return name.ends_with(')') ? numberAfter("st(", name.substr(0, name.size() - 1), kFloatStackDepth)
                             : std::nullopt;
}

/// All that the codes of one alternative permit.
struct Offer {
  PerClass<RegisterSet> registers;
  std::optional<size_t> tie;
  std::optional<int64_t> number;  ///< The operand's value, as the constraint that it fits sees it.
  std::optional<uint32_t> condition;
  std::optional<uint32_t> depth;  ///< kFloatStackDepth for any.
  bool takesSymbol = false;
  bool takesMemory = false;
  bool takesAddress = false;
};

}  // namespace

class AssemblyTranslator {
 public:
  AssemblyTranslator(Translator& out, const CallSite& site, const Constraints& constraints,
                     const AssemblySource& source)
      : out_(out),
        builder_(out.builder_),
        function_(out.function_),
        dialect_(*out.dialect().system->assembly),
        site_(site),
        constraints_(constraints),
        source_(source),
        word_(function_.pointerType()),
        statement_{.labelCount = static_cast<uint32_t>(source.labels.size()),
                   .mayCall = source.alignsStack,
                   .origin = source.origin} {}

  AssemblyOutcome run() {
    readClobbers();
    const std::vector<Offer> offers = chooseAlternative();
    for (size_t i = 0; i < offers.size(); ++i) addOperand(constraints_.operands[i], offers[i]);
    if (statement_.labelCount != 0) {
      statement_.exit = statement_.operands.size();
      statement_.operands.push_back({.kind = PlaceKind::Register, .allowed = dialect_.general()});
      addResults(statement_.operands.back(), word_);
    }
    arrangeFloatStack();
    if (!isBlankAssembly(source_.text)) readTemplate();
    return emit();
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const { out_.in_.failAt(site_.at, cause); }

  RegisterSet registersNamed(std::string_view name) const {
    const std::optional<RegisterSet> set = dialect_.registersNamed(name);
    if (!set)
      fail(fmt::format("inline assembly names the register '{}', which is not known", name));
    return *set;
  }

  void readClobbers() {
    for (const std::string_view name : constraints_.clobbers) {
      if (const auto depth = floatStackDepthOf(name)) {
        poppedDepths_ |= 1U << *depth;
      } else if (!out_.attributes_.has(attribute::kNaked)) {
        statement_.clobbers |= registersNamed(name);
      }
    }
    // Where an address takes no register, memory is the way out of a shortage.
    constexpr size_t kMargin = 2;
    prefersMemory_ =
        dialect_.foldsAddresses &&
        constraints_.operands.size() + kMargin > (dialect_.general() - statement_.clobbers).size();
  }

  // Choosing.

  const Argument& argumentOf(const Constraint& constraint) const {
    return site_.arguments[constraint.argument.value()];
  }

  /// Void if it is in memory, and no scalar.
  LlType typeOf(const Constraint& constraint) const {
    if (constraint.isLabel) return {};
    if (constraint.result) return out_.assemblyResultType(site_, constraints_, *constraint.result);
    const Argument& argument = argumentOf(constraint);
    if (!constraint.isIndirect) return argument.operand.type;
    return argument.attributes.element.isVoid() ? LlType()
                                                : LlType::of(argument.attributes.element);
  }

  /// Null unless it is an input, and a scalar.
  const Instruction* valueOf(const Constraint& constraint) const {
    if (!constraint.argument || constraint.isIndirect || !typeOf(constraint).isScalar())
      return nullptr;
    return &function_[function_.resolve(argumentOf(constraint).operand.value())];
  }

  void offerImmediate(const Instruction* value, bool (*fits)(int64_t), Offer& offer) const {
    if (value == nullptr) return;
    if (fits == nullptr) {
      offer.takesSymbol |= value->is(Opcode::Address);
    } else if (value->is(Opcode::Constant) && value->type.isInteger() &&
               fitsSigned(value->signedValue(), word_.bits())) {
      const auto zeroExtended = static_cast<int64_t>(value->bits());
      if (fits(zeroExtended)) offer.number = zeroExtended;
      if (value->type != kI1 && fits(value->signedValue())) offer.number = value->signedValue();
    }
  }

  void offerRegisters(RegisterSet set, Offer& offer) const {
    if (!set.empty()) offer.registers[set.lowest().registerClass()] |= set;
  }

  void offerNamed(std::string_view name, Offer& offer) const {
    if (name.starts_with("@cc")) {
      if (dialect_.conditionNamed != nullptr)
        offer.condition = dialect_.conditionNamed(name.substr(3));
    } else if (const auto depth = floatStackDepthOf(name)) {
      offer.depth = depth;
    } else if (!dialect_.partialRegisters.contains(name)) {
      offerRegisters(registersNamed(name), offer);
    }
  }

  Offer offerOf(const Constraint& constraint, const Constraint::Codes& codes) const {
    const Instruction* value = valueOf(constraint);
    Offer offer;
    for (const std::string_view code : codes) {
      if (!constraint.isOutput && tieIn(code)) offer.tie = tieIn(code);
      if (!nameIn(code).empty()) offerNamed(nameIn(code), offer);
      if (WordList("i n g X").contains(code))
        offerImmediate(value, isWithin<INT64_MIN, INT64_MAX>, offer);
      if (WordList("i s g X").contains(code)) offerImmediate(value, nullptr, offer);
      if (code == "g" || code == "X") offerRegisters(dialect_.general(), offer);
      if (code == "X") offerRegisters(dialect_.constraints[1].registers, offer);
      offer.takesMemory |= WordList("m o V < > g X").contains(code);
      offer.takesAddress |= code == "p";
      for (const AssemblyDialect::Constraint& row : dialect_.constraints) {
        if (!row.codes.contains(code)) continue;
        offerRegisters(row.registers, offer);
        if (row.kind == PlaceKind::Immediate) offerImmediate(value, row.fits, offer);
        if (row.kind == PlaceKind::FloatStack) offer.depth = kFloatStackDepth;
        offer.takesMemory |= row.kind == PlaceKind::Memory;
      }
    }
    return offer;
  }

  unsigned bytesIn(RegisterClass kind) const {
    return kind == RegisterClass::Float ? dialect_.floatRegisterBytes : word_.bytes();
  }

  std::optional<AssemblyOperand> inRegisters(LlType type, const Offer& offer) const {
    using enum RegisterClass;
    if ((!type.isScalar() && !type.isVector()) || type.scalar == kF80) return {};
    const uint64_t bytes = std::bit_ceil(type.storedBytes());
    const bool isForFloats = type.isVector() || type.scalar.isFloat();
    for (const RegisterClass kind :
         {isForFloats ? Float : General, isForFloats ? General : Float}) {
      RegisterSet allowed = offer.registers[kind];
      const bool isPair =
          bytes == 2 * bytesIn(kind) && (dialect_.pairsRegisters || allowed.size() == 2);
      if (allowed.empty() || (bytes > bytesIn(kind) && !isPair)) continue;
      if (isPair && allowed.size() == 1) allowed.add(Register::general(allowed.lowest().index + 1));
      return AssemblyOperand{.kind = PlaceKind::Register,
                             .allowed = allowed,
                             .parts = static_cast<uint8_t>(1 + isPair),
                             .bytes = static_cast<uint8_t>(bytes)};
    }
    return {};
  }

  /// Without its input and its result. Not for a tied input.
  std::optional<AssemblyOperand> placeOf(const Constraint& constraint, const Offer& offer) const {
    const LlType type = typeOf(constraint);
    if (constraint.isLabel) return {{PlaceKind::Label}};
    if (offer.number || offer.takesSymbol) return {{PlaceKind::Immediate}};
    const AssemblyOperand memory{.kind = PlaceKind::Memory, .allowed = dialect_.general()};
    const bool mayBeMemory = offer.takesMemory && !constraint.result;
    if (mayBeMemory && (prefersMemory_ || (constraint.isIndirect && !constraint.isOutput)))
      return memory;
    if (constraint.isIndirect && !constraint.isOutput) return {};
    if (const auto place = inRegisters(type, offer)) return place;
    if (offer.condition && constraint.isOutput && type.isScalar() && type.holdsIntegers())
      return {{.kind = PlaceKind::Condition,
               .allowed = dialect_.general(),
               .number = *offer.condition}};
    if (offer.depth && isForFloatStack(type))
      return {{.kind = PlaceKind::FloatStack, .number = *offer.depth}};
    const bool isAddress =
        offer.takesAddress && !constraint.isOutput && type.isScalar() && type.scalar == word_;
    return mayBeMemory || isAddress ? std::optional(memory) : std::nullopt;
  }

  bool isForFloatStack(LlType type) const {
    return out_.dialect().longDouble == kF80 && type.isScalar() &&
           (type.scalar == kF32 || type.scalar == kF64 || type.scalar == kF80);
  }

  /// The first alternative in which every operand has a place.
  std::vector<Offer> chooseAlternative() const {
    size_t count = 1;
    for (const Constraint& each : constraints_.operands)
      count = std::max(count, each.alternatives.size());
    const Constraint* unmet = nullptr;
    for (size_t number = 0; number < count; ++number) {
      std::vector<Offer> offers;
      for (const Constraint& each : constraints_.operands) {
        const Offer offer =
            offerOf(each, each.alternatives[std::min(number, each.alternatives.size() - 1)]);
        if (offer.tie ? *offer.tie >= offers.size() || !constraints_.operands[*offer.tie].isOutput
                      : !placeOf(each, offer)) {
          unmet = &each;
          break;
        }
        offers.push_back(offer);
      }
      if (offers.size() == constraints_.operands.size()) return offers;
    }
    refuse(*unmet);
  }

  [[noreturn]] void refuse(const Constraint& constraint) const {
    fail(fmt::format("the constraint '{}' of inline assembly is not supported for this operand",
                     constraint.text));
  }

  // Operands.

  /// The type of each part.
  Type carrierOf(const AssemblyOperand& operand, bool isResult) const {
    const unsigned bits = 8 * operand.bytes / operand.parts;
    if (operand.allowed.lowest().isFloat()) return Type::floating(std::max(bits, 32U));
    // Nothing is known of the bits above a narrow result.
    return isResult ? word_ : Type::integer(bits);
  }

  void addInputs(AssemblyOperand& operand, std::span<const Value> values) {
    operand.input = inputs_.size();
    appendTo(inputs_, values);
  }
  void addResults(AssemblyOperand& operand, Type type) {
    operand.result = resultTypes_.size();
    resultTypes_.insert(resultTypes_.end(), operand.parts, type);
  }

  void giveValue(AssemblyOperand& operand, const Constraint& constraint) {
    const Operand value = argumentOf(constraint).operand;
    const bool isFlat = (value.type.isScalar() || value.type.isVector()) && !constraint.isIndirect;
    if (operand.kind == PlaceKind::Memory && isFlat) {
      out_.store(value, whole(out_.types_.pointer(), inputs_[operand.input.value()]), {});
    } else if (operand.kind == PlaceKind::Register && isFlat && !operand.input) {
      const Type carrier = carrierOf(operand, false);
      addInputs(operand, operand.parts == 1
                             ? std::vector{out_.recast(value, LlType::of(carrier)).value()}
                             : regroup(builder_, out_.lanesOf(value), carrier, operand.parts));
    } else if (operand.kind == PlaceKind::FloatStack && isForFloatStack(value.type) &&
               !operand.input) {
      addInputs(operand, std::array{value.value()});
    } else {
      refuse(constraint);
    }
  }

  /// Before LLVM 15, a label is passed as its address.
  std::optional<uint32_t> wayOf(const Constraint& constraint) const {
    const Instruction* value = valueOf(constraint);
    if (value == nullptr || !value->is(Opcode::Address) || constraints_.labelCount != 0) return {};
    const auto found = std::ranges::find(source_.labels, value->symbol());
    if (found == source_.labels.end()) return {};
    return found - source_.labels.begin() + 1;
  }

  void addOperand(const Constraint& constraint, const Offer& offer) {
    if (offer.tie) {
      numbers_.push_back(numbers_[*offer.tie]);
      return giveValue(statement_.operands[numbers_.back()], constraint);
    }
    numbers_.push_back(statement_.operands.size());
    AssemblyOperand& operand = statement_.operands.emplace_back(placeOf(constraint, offer).value());
    operand.isEarly = constraint.isEarly;
    const LlType type = typeOf(constraint);
    if (const auto way = constraint.isLabel ? ++labelsSeen_ : wayOf(constraint)) {
      operand = {.kind = PlaceKind::Label, .number = *way};
    } else if (operand.kind == PlaceKind::Immediate) {
      addInputs(operand, std::array{offer.number ? builder_.constant(word_, *offer.number)
                                                 : argumentOf(constraint).operand.value()});
    } else if (operand.kind == PlaceKind::Memory && (constraint.isIndirect || !offer.takesMemory)) {
      addInputs(operand, std::array{argumentOf(constraint).operand.value()});
    } else if (constraint.isOutput) {
      addResults(operand,
                 operand.kind == PlaceKind::FloatStack ? type.scalar : carrierOf(operand, true));
    } else {
      if (operand.kind == PlaceKind::Memory) {
        addInputs(operand, std::array{builder_.local(out_.types_.sizeOf(type),
                                                     out_.types_.alignmentOf(type))});
      }
      giveValue(operand, constraint);
    }
    // Programs ask for the stack pointer to say that they make a call.
    statement_.mayCall |= !constraint.name().empty() &&
                          out_.dialect().system->stackPointer.contains(constraint.name());
  }

  /// An input is popped if its place is an output's, or is clobbered.
  void arrangeFloatStack() {
    unsigned inputs = 0, outputs = 0, inputCount = 0, outputCount = 0;
    for (const AssemblyOperand& operand : statement_.operands) {
      if (operand.kind != PlaceKind::FloatStack) continue;
      if (operand.input && operand.number < kFloatStackDepth) inputs |= 1U << operand.number;
      if (operand.result) outputs |= 1U << operand.number;
      inputCount += operand.input.has_value();
      outputCount += operand.result.has_value();
    }
    const unsigned popped = inputs & (outputs | poppedDepths_);
    for (AssemblyOperand& operand : statement_.operands) {
      if (operand.kind != PlaceKind::FloatStack || operand.number < kFloatStackDepth) continue;
      operand.number = std::countr_one(inputs);
      inputs |= inputs + 1;
    }
    if (std::max(inputCount, outputCount) > kFloatStackDepth || inputs != lowMask(inputCount) ||
        outputs != lowMask(outputCount) || (popped & (popped + 1)) != 0) {
      fail("the x87 operands of this inline assembly do not start at the top of the stack");
    }
    statement_.floatsLeft = inputCount - std::popcount(popped);
  }

  // The text.

  /// Also narrows the operand's registers to those that can be spelled so.
  bool canSpell(AssemblyOperand& operand, char modifier) const {
    AssemblyPlace place{operand.kind, operand.bytes};
    place.registers = {operand.allowed.lowest(),
                       operand.parts == 2 ? operand.allowed.lowest() : Register()};
    const Instruction* value = operand.kind == PlaceKind::Immediate
                                   ? &function_[function_.resolve(inputs_[operand.input.value()])]
                                   : nullptr;
    if (operand.kind == PlaceKind::Label || (value != nullptr && value->is(Opcode::Address)))
      place.symbol = "symbol";
    if (operand.kind != PlaceKind::Register || operand.parts == 2)
      return operand.kind != PlaceKind::Condition && dialect_.spell(place, modifier);
    for (const Register reg : operand.allowed) {
      place.registers[0] = reg;
      if (!dialect_.spell(place, modifier)) operand.allowed.remove(reg);
    }
    return !operand.allowed.empty();
  }

  void readTemplate() {
    if (out_.attributes_.has(attribute::kThumb) && !source_.isIntrinsic)
      fail("inline assembly for Thumb is not supported, since Tenon writes ARM code");
    if (!function_.module->hasAssembly)
      fail("the text of inline assembly must be on the line of its 'asm'");
    statement_.pieces = parseTemplate(source_.text, dialect_.comment, out_.in_, site_.at);
    for (InlineAssembly::Piece& piece : statement_.pieces) {
      if (!piece.operand) continue;
      const uint32_t written = *piece.operand;
      if (written >= numbers_.size())
        fail(fmt::format("this inline assembly has no operand {}", written));
      piece.operand = numbers_[written];
      if (canSpell(statement_.operands[*piece.operand], piece.modifier)) continue;
      fail(
          piece.modifier == 0
              ? fmt::format("operand {} of this inline assembly cannot appear in its text", written)
              : fmt::format(
                    "the modifier '{}' is not supported for operand {} of this inline assembly",
                    piece.modifier, written));
    }
    if (const std::string* features = out_.attributes_[Request::Features])
      function_.assemblerDirectives = dialect_.directivesFor(*features);
  }

  AssemblyOutcome emit() {
    std::vector<Value> results{
        builder_.assembly(statement_, inputs_, resultTypes_.empty() ? kVoid : resultTypes_[0])};
    while (results.size() < resultTypes_.size())
      results.push_back(builder_.result(results[0], results.size(), resultTypes_[results.size()]));

    std::vector<Value> parts;
    for (size_t i = 0; i < numbers_.size(); ++i) {
      const Constraint& constraint = constraints_.operands[i];
      const AssemblyOperand& operand = statement_.operands[numbers_[i]];
      if (!constraint.isOutput || !operand.result) continue;
      const LlType type = typeOf(constraint);
      const auto carriers = std::span(results).subspan(*operand.result, operand.parts);
      const Operand value =
          operand.parts == 1
              ? out_.recast(whole(LlType::of(function_.typeOf(carriers[0])), carriers[0]), type)
              : out_.fromLanes(type, regroup(builder_, carriers, type.scalar, type.lanes()));
      constraint.isIndirect ? out_.store(value, argumentOf(constraint).operand, {})
                            : out_.appendParts(parts, value);
    }
    return {constraints_.resultCount == 0 ? Operand() : out_.gather(site_.result, parts),
            statement_.exit ? results.back() : Value()};
  }

  Translator& out_;
  Builder& builder_;
  Function& function_;
  const AssemblyDialect& dialect_;
  const CallSite& site_;
  const Constraints& constraints_;
  const AssemblySource& source_;
  const Type word_;
  InlineAssembly statement_;
  std::vector<uint32_t> numbers_;  ///< For each constraint, its operand in `statement_`.
  std::vector<Value> inputs_;
  std::vector<Type> resultTypes_;
  uint32_t labelsSeen_ = 0;
  unsigned poppedDepths_ = 0;
  bool prefersMemory_ = false;
};

LlType Translator::assemblyResultType(const CallSite& site, const Constraints& constraints,
                                      size_t index) const {
  return constraints.resultCount > 1 ? types_.member(site.result, index).type : site.result;
}

AssemblyOutcome Translator::callAssembly(const CallSite& site, const AssemblySource& source) {
  checkAttributes(site);
  const Constraints constraints = parseConstraints(source.constraints);
  const bool isStruct = site.result.is(LlType::Kind::Struct) && constraints.resultCount > 1;
  const auto lacksAddress = [&](const Constraint& each) {
    return each.isIndirect &&
           (!each.argument ||
            !site.arguments[*each.argument].operand.type.isIdenticalTo(types_.pointer()));
  };
  if (constraints.resultCount !=
          (isStruct ? types_.memberCount(site.result) : site.result.isData()) ||
      constraints.argumentCount != site.arguments.size() ||
      constraints.labelCount > source.labels.size() ||
      std::ranges::any_of(constraints.operands, lacksAddress)) {
    in_.failAt(site.at, "these constraints do not match the arguments and results");
  }
  for (size_t index = 0; index < constraints.resultCount; ++index) {
    if (assemblyResultType(site, constraints, index).isAggregate())
      in_.failAt(site.at, "an aggregate cannot be an output of assembly");
  }
  if (isBlankAssembly(source.text) && !attributes_.has(attribute::kNaked) &&
      !readsWhatWasLeft(constraints))
    return {callBlankAssembly(site, constraints)};
  if (dialect().system == nullptr) in_.failAt(site.at, "inline assembly needs a target");
  return AssemblyTranslator(*this, site, constraints, source).run();
}

/// A register that the compiler leaves alone is read and written as by blank assembly.
std::optional<Operand> Translator::accessFixedRegister(std::string_view name,
                                                       const CallSite& site) {
  if (dialect().system == nullptr) return {};
  const AssemblyDialect& assembly = *dialect().system->assembly;
  const RegisterSet named = assembly.registersNamed(name).value_or(RegisterSet());
  if (named.empty() || named.lowest().isFloat() ||
      !((named & assembly.general()) - function_.module->demands.fixedRegisters).empty())
    return {};
  const std::string constraint = fmt::format("{}{{{}}}", site.arguments.empty() ? "=" : "", name);
  return AssemblyTranslator(*this, site, parseConstraints(constraint), {}).run().result;
}

}  // namespace tenon::ll
