// Decodes the instructions of one function, and hands each to the translator.
//
// It makes each instruction's operands in the order in which text lists them. So both forms number
// Tenon's values alike, and give the same code.

#include <fmt/core.h>

#include "tenon/frontends/llvm/bitcode/values.h"
#include "tenon/frontends/llvm/translate/debug_records.h"
#include "tenon/frontends/llvm/translate/globals.h"
#include "tenon/frontends/llvm/translate/keywords.h"
#include "tenon/frontends/llvm/translate/phis.h"
#include "tenon/ir/limits.h"

namespace tenon::ll::bc {
namespace {

// By their numbers.
constexpr std::array kOrderingCodes{
    Ordering::None,    Ordering::Relaxed,        Ordering::Relaxed,   Ordering::Acquire,
    Ordering::Release, Ordering::AcquireRelease, Ordering::Sequential};
constexpr std::string_view kUpdateNames[] = {
    "xchg", "add",       "sub",       "and",       "nand",     "or",       "xor",
    "max",  "min",       "umax",      "umin",      "fadd",     "fsub",     "fmax",
    "fmin", "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat", "fmaximum", "fminimum"};

class BodyReader : ValueReader {
 public:
  BodyReader(const File& file, uint32_t index, Function& function)
      : ValueReader(file, function, file.bodies[index]),
        records_(file.takeRecords(index, in_)),
        record_(in_, {}) {}

  void run() {
    function_.hasPromises = file_.keepsPromises;
    const NodeId subprogram = readAttachments();
    if (function_.module->keepsLocations && !debug_.emplace(file_, out_.builder(), subprogram))
      debug_.reset();
    readPrototype();
    for (Record record = records_.first(); record; record = record.next()) readStatement(record);
    const char* end = in_.position();
    out_.endBlocks(end);
    if (function_.module->keepsLocations && records_.names.code != BlockCode::None) readNames();
    if (!phis_.empty()) readPhiInputs();
    if (debug_) debug_->finish();
    for (auto entry = file_.labels.lower_bound({body_.global, 0});
         entry != file_.labels.end() && entry->first.first == body_.global; ++entry)
      out_.bindLabel(entry->second, blockNamed(entry->first.second), end);
    out_.finish(file_.mayWalkStack);
  }

 private:
  /// An operand that has been decoded, but not yet used.
  struct Reference {
    uint32_t value;
    LlType type;
  };
  struct Attached {
    NodeId weights;
    NodeId aliasTag;
    NodeId store;
  };
  struct Phi {
    Operand value;
    Record record;
    uint32_t number;
  };

  NodeId nodeNumbered(uint64_t number) const {
    return file_.metadata.nodeNumbered(number, body_.nodeShift);
  }

  /// Gives the function's own `!dbg`. Its attachments come first, and have no instruction's number.
  NodeId readAttachments() {
    if (records_.attachments.code == BlockCode::None) return {};
    NodeId subprogram;
    if (body_.hasWeights || function_.hasPromises || function_.module->keepsLocations)
      attached_.resize(records_.count);
    for (Block block(in_, file_.blockInfo, records_.attachments); block.nextRecord();) {
      Operands record = block.operands();
      const bool isOwn = record.size() % 2 == 0;
      const uint64_t instruction = isOwn ? 0 : record.take();
      if (!isOwn && instruction >= attached_.size()) break;
      while (!record.empty()) {
        const uint64_t kind = record.take();
        const NodeId node = nodeNumbered(record.take());
        if (isOwn) {
          const std::string_view name = file_.metadata.nameOfKind(kind);
          if (name == "dbg") subprogram = node;
          if (kRefusedAttachments.contains(name) ||
              (name == "func_sanitize" && !file_.hasFunctionPrefixes))
            in_.fail(fmt::format("metadata '!{}' is not supported", name));
        } else if (kind == file_.aliasKind) {
          attached_[instruction].aliasTag = node;
        } else if (kind == file_.weightsKind) {
          attached_[instruction].weights = node;
        } else if (kind == file_.assignmentKind) {
          attached_[instruction].store = node;
        }
      }
    }
    return subprogram;
  }
  Attached attached() const { return attached_.empty() ? Attached() : attached_[instruction_]; }

  void readPrototype() {
    const Prototype& own = file_.prototypes[body_.global];
    const LlType type = file_.types.functionAt(in_, own.type);
    startSite(own.convention, *own.attributes, type);
    resultType_ = site_.result;
    site_.attributes = file_.globals[body_.global].attributes;
    for (uint32_t i = 0; i < body_.parameterCount; ++i) {
      site_.arguments.push_back(
          {{types_.member(type, i + 1).type}, own.attributes->ofParameter(i)});
      types_.requireSize(in_, site_.at, site_.arguments.back().operand.type);
    }
    out_.enter(site_, types_.composite(type).isVariadic,
               body_.parameterCount + records_.count * 5 / 4);
    for (uint32_t i = 0; i < body_.parameterCount; ++i)
      out_.define({i, true}, site_.arguments[i].operand, site_.at);
    if (own.personality == 0) return;
    function_.personality = out_.symbolOf(
        checked(make(constantNumbered(own.personality - 1)), types_.pointer()).value(), site_.at);
  }

  /// Only `tenon explain` shows them.
  void readNames() {
    constexpr uint32_t kOfValue = 1;
    for (Block block(in_, file_.blockInfo, records_.names); block.nextRecord();) {
      Operands record = block.operands();
      const auto local = block.code() == kOfValue ? peek(record.take()) : std::nullopt;
      if (!local || !local->type.isScalar() || local->offset != 0) continue;
      const Instruction& address = function_[local->value()];
      if (address.is(Opcode::LocalAddress) && function_.nameOf(address.local()).empty())
        function_.setName(address.local(), record.takeRest());
    }
  }

  // Operands.

  /// Of a value that is no constant.
  [[gnu::always_inline]] LocalName nameOf(uint32_t value) const {
    return {value - (value >= firstInstruction_ ? firstInstruction_ - body_.parameterCount
                                                : file_.constants.moduleCount),
            true};
  }
  LocalName blockNamed(uint64_t number) const {
    if (number >= records_.count) in_.failDamaged("a block is not defined");
    return {static_cast<uint32_t>(number), false};
  }
  [[gnu::always_inline]] const Constant* constantAt(uint32_t value) const {
    return value < firstInstruction_ ? file_.constantOf(value, body_) : nullptr;
  }
  std::optional<Operand> peek(uint64_t value) {
    return value < next_ && !constantAt(value) ? out_.peek(nameOf(value)) : std::nullopt;
  }

  LlType takeType() { return file_.types.at(in_, record_.take()); }
  LlType takeSizedType() { return file_.types.sizedAt(in_, record_.take()); }
  /// Each is written as its distance before the instruction's own number.
  [[gnu::always_inline]] Reference take(LlType type) { return {next_ - record_.take(), type}; }
  /// Only a value that is defined later is followed by its type.
  [[gnu::always_inline]] Reference takeTyped() {
    const uint32_t value = next_ - record_.take();
    if (value >= next_) return {value, takeType()};
    const Constant* constant = constantAt(value);
    return {value, constant != nullptr ? typeOf(*constant) : out_.typeOf(nameOf(value))};
  }
  [[gnu::always_inline]] LocalName checkedName(uint32_t value) const {
    if (value >= firstInstruction_ + records_.count) in_.failDamaged("a value is not defined");
    return nameOf(value);
  }
  [[gnu::always_inline]] Operand use(Reference reference) {
    if (const Constant* constant = constantAt(reference.value))
      return useConstant(*constant, reference.type);
    return out_.use(checkedName(reference.value), reference.type, in_.position());
  }
  [[gnu::noinline]] Operand useConstant(const Constant& constant, LlType type) {
    return checked(make(constant), type);
  }
  /// For the instructions that are rare.
  [[gnu::noinline]] Operand read(LlType type) { return use(take(type)); }
  [[gnu::noinline]] Operand readTyped() { return use(takeTyped()); }
  Value readPointer() { return checked(readTyped(), types_.pointer()).value(); }
  Edge edgeTo(uint64_t block) { return out_.edgeTo(blockNamed(block), in_.position()); }

  // Instructions.

  [[gnu::always_inline]] void readStatement(Record record) {
    const char* at = in_.position();
    if (record.isForDebuggers() || record.code() == Code::Bundle) {
      hasBundle_ |= record.code() == Code::Bundle;
      return;
    }
    if (!out_.isBlockOpen()) out_.startBlock({blockCount_++, false}, at);
    record_ = {in_, record.operands()};
    if (!debug_ || locate(record)) {
      const Operand result = readInstruction(record, at);
      if (!result.type.is(LlType::Kind::Void)) out_.define(nameOf(next_++), result, at);
    }
    ++instruction_;
  }

  [[gnu::always_inline]] Operand readInstruction(Record record, const char* at) {
    switch (record.code()) {
      case Code::Load:
      case Code::AtomicLoad: return readLoadOrStore(false, record.code() == Code::AtomicLoad);
      case Code::Store:
      case Code::AtomicStore: return readLoadOrStore(true, record.code() == Code::AtomicStore);
      case Code::ElementPointer: return readElementPointer(at);
      case Code::Binary:
      case Code::Compare: {
        const Operand left = use(takeTyped()), right = use(take(left.type));
        const uint32_t number = record_.take();
        return record.code() == Code::Compare ? compare(number, left, right)
                                              : binary(number, record_.takeIfAny(), left, right);
      }
      case Code::Cast: {
        const Operand from = use(takeTyped());
        const LlType to = takeType();
        const uint32_t number = record_.take();
        return cast(number, record_.takeIfAny(), from, to);
      }
      case Code::Branch: readBranch(); return {};
      case Code::Phi: {
        const Operand phi = out_.phi(takeType(), at);
        if (types_.partCount(phi.type) != 0) phis_.push_back({phi, record, next_});
        return phi;
      }
      case Code::Call:
      case Code::Invoke:
      case Code::CallBranch: return readCall(record.code());
      default: return readRareInstruction(record.code(), at);
    }
  }

  [[gnu::noinline]] Operand readRareInstruction(Code code, const char* at) {
    switch (code) {
      case Code::Select: {
        const Reference ifTrue = takeTyped(), ifFalse = take(ifTrue.type);
        const Operand condition = readTyped(), first = use(ifTrue);
        return out_.select(condition, first, use(ifFalse), at);
      }
      case Code::Negate:
        return out_.arithmetic({Operation::Form::FloatNegate}, 0, readTyped(), {}, at);
      case Code::Freeze: return out_.freeze(readTyped());
      case Code::ExtractValue: {
        const Operand aggregate = readTyped();
        return out_.extractValue(aggregate, readIndices(aggregate.type));
      }
      case Code::InsertValue: {
        const Operand aggregate = readTyped(), inserted = readTyped();
        return out_.insertValue(aggregate, readIndices(aggregate.type), inserted, at);
      }
      case Code::ExtractElement: {
        const Operand vector = requireVector(readTyped());
        return out_.extractElement(vector, requireInteger(readTyped()));
      }
      case Code::InsertElement: {
        const Operand vector = requireVector(readTyped()), lane = read(vector.type.lane());
        return out_.insertElement(vector, lane.value(), requireInteger(readTyped()));
      }
      case Code::Shuffle: {
        const Operand first = requireVector(readTyped()), second = read(first.type);
        const Constant& mask = constantNumbered(takeTyped().value);
        return out_.shuffle(first, second, picksIn(mask, 2 * first.type.lanes()));
      }
      case Code::Alloca: return readAlloca(at);
      case Code::AtomicUpdate: return readAtomicUpdate(at);
      case Code::CompareExchange: return readCompareExchange(at);
      case Code::Fence: {
        const Ordering ordering = takeOrdering();
        out_.fence(ordering, record_.take() == 0);
        return {};
      }
      case Code::VaArg: {
        const Value list = checked(read(takeType()), types_.pointer()).value();
        return out_.takeVariadic(list, takeSizedType(), at);
      }
      case Code::Return:
        out_.returnValue(checked(record_.empty() ? Operand() : readTyped(), resultType_));
        return {};
      case Code::Switch: readSwitch(at); return {};
      case Code::IndirectBranch: {
        const Value address = checked(read(takeType()), types_.pointer()).value();
        for (edges_.clear(); !record_.empty();) edges_.push_back(edgeTo(record_.take()));
        out_.branchIndirectly(address, edges_);
        return {};
      }
      case Code::Unreachable: out_.unreachable(); return {};
      case Code::LandingPad: return readLandingPad(at);
      case Code::Resume: out_.resume(readTyped(), at); return {};
      default:
        in_.fail(code >= Code::FirstFunclet && code <= Code::LastFunclet
                     ? "exception handling with funclets is not supported"
                     : fmt::format("instruction number {} is not supported", uint32_t(code)));
    }
  }

  [[gnu::always_inline]] Operand readElementPointer(const char* at) {
    record_.take();
    const LlType type = takeSizedType();
    ElementPointer pointer = out_.startElementPointer(type, use(takeTyped()), at);
    while (!record_.empty()) {
      const Reference index = takeTyped();
      const Constant* constant = constantAt(index.value);
      const auto literal = constant != nullptr ? literalIn(*constant, index.type) : std::nullopt;
      out_.addIndex(pointer, literal ? Operand{index.type} : use(index), literal, at);
    }
    return out_.finishElementPointer(pointer, false);
  }

  TypeTable::Member readIndices(LlType type) {
    TypeTable::Member part{type};
    do {
      part = out_.memberOf(part, record_.take(), in_.position());
    } while (!record_.empty());
    return part;
  }

  // Terminators and phis.

  bool readWeights(std::span<Edge> edges) const {
    return body_.hasWeights && file_.metadata.readWeights(attached().weights, edges);
  }

  [[gnu::always_inline]] void readBranch() {
    const Edge first = edgeTo(record_.take());
    if (record_.empty()) return out_.jump(first);
    std::array edges{first, edgeTo(record_.take())};
    const Value condition = use(take(LlType::of(kI1))).value();
    out_.branch(condition, edges, readWeights(edges));
  }

  void readSwitch(const char* at) {
    const Operand operand = read(takeType());
    out_.startSwitch(requireInteger(operand));
    edges_.assign(1, edgeTo(record_.take()));
    while (!record_.empty()) {
      out_.addCase(useConstant(constantNumbered(record_.take()), operand.type).value(), at);
      edges_.push_back(edgeTo(record_.take()));
    }
    readWeights(edges_);
    out_.finishSwitch(edges_, at);
  }

  void readPhiInputs() {
    PhiInputs inputs(out_);
    const char* at = in_.position();
    for (const auto& [phi, record, number] : phis_) {
      inputs.start(phi);
      const auto operands = record.operands();
      for (size_t i = 1; i + 1 < operands.size(); i += 2) {
        const auto value = static_cast<uint32_t>(number - unrotated(operands[i]));
        const BlockId from = inputs.predecessorNamed(blockNamed(operands[i + 1]), at);
        const Constant* constant = constantAt(value);
        const bool isPlain =
            constant == nullptr || (constant->code == ConstantCode::Integer && phi.type.isScalar());
        // The code for a constant expression belongs in the predecessor.
        if (!isPlain) out_.builder().insertBefore(function_.blocks[from].last);
        inputs.add(use({value, phi.type}), from, isPlain, at);
      }
      inputs.finish(at);
    }
  }

  Operand readLandingPad(const char* at) {
    const LlType type = takeType();
    Handler handler;
    handler.cleansUp = record_.take() != 0;
    for (uint32_t left = record_.take(); left != 0; --left) {
      const bool isFilter = record_.take() != 0;
      out_.addClause(handler, isFilter, readTyped(), at);
    }
    return out_.landingPad(type, std::move(handler), at);
  }

  // Memory.

  /// It is written as its logarithm plus 1, or as 0 for the type's own.
  static uint32_t knownAlignment(uint32_t written) {
    return 1U << std::min<uint32_t>(written, std::bit_width(kLargestAlignment)) >> 1;
  }
  Ordering takeOrdering() {
    const Ordering ordering = record_.takeFrom(kOrderingCodes);
    if (ordering == Ordering::None) in_.failDamaged("an atomic operation has no ordering");
    return ordering;
  }
  uint8_t takeVolatile() { return record_.take() != 0 ? kIsVolatile : 0; }

  Operand readAlloca(const char* at) {
    constexpr uint32_t kInAlloca = 1 << 5, kSwiftError = 1 << 7;
    const LlType type = takeSizedType(), countType = takeType();
    const uint32_t count = record_.take(), packed = record_.take();
    if ((packed & (kInAlloca | kSwiftError)) != 0 || record_.takeIfAny() != 0)
      in_.fail("an 'alloca' with 'inalloca', 'swifterror' or 'addrspace' is not supported");
    const uint32_t written = (packed & 31) | (packed >> 8 & 7) << 5;
    if (written > uint32_t(std::bit_width(kLargestAlignment)))
      in_.fail("an alignment of over 2^30 is not supported");
    const Constant* constant = constantAt(count);
    const bool isOne =
        constant != nullptr && countType.scalar == kI32 && literalIn(*constant, countType) == 1;
    return out_.allocateLocal(type, isOne ? Value() : requireInteger(use({count, countType})),
                              knownAlignment(written), "", at);
  }

  [[gnu::always_inline]] Operand readLoadOrStore(bool stores, bool isAtomic) {
    const char* at = in_.position();
    const uint32_t pointer = next_ - record_.take();
    if (pointer >= next_) record_.take();
    const Operand operand = stores ? use(takeTyped()) : Operand{takeSizedType()};
    const Constant* constant = constantAt(pointer);
    const Operand address = constant != nullptr ? useConstant(*constant, types_.pointer())
                                                : out_.useAddress(checkedName(pointer), at);
    const uint32_t alignment = knownAlignment(record_.take());
    const uint8_t flags = takeVolatile();
    const Ordering ordering =
        isAtomic ? out_.checkOrdering(takeOrdering(), stores, at) : Ordering::None;
    const Access access = out_.accessTo(operand.type, flags, alignment, ordering);
    Operand loaded;
    stores ? out_.store(operand, address, access)
           : static_cast<void>(loaded = out_.load(operand.type, address, access));
    if (function_.hasPromises && operand.type.isScalar() && attached().aliasTag)
      out_.tagAccess(file_.metadata.aliasTagOf(attached().aliasTag));
    return loaded;
  }

  Operand readAtomicUpdate(const char* at) {
    const Value address = readPointer();
    const Operand operand = readTyped();
    const std::string_view name = record_.takeFrom(kUpdateNames);
    const Update* update = kUpdates.find(name);
    if (update == nullptr) in_.fail(fmt::format("atomic operation '{}' is not supported", name));
    const uint8_t flags = takeVolatile();
    const Ordering ordering = takeOrdering();
    const uint32_t alignment = knownAlignment(record_.take(2)[1]);
    return out_.updateAtomically(*update, address, operand,
                                 out_.accessTo(operand.type, flags, alignment, ordering), at);
  }

  Operand readCompareExchange(const char* at) {
    const Value address = readPointer();
    const Operand expected = readTyped(), wanted = read(expected.type);
    const uint8_t flags = takeVolatile();
    const Ordering onSuccess = takeOrdering();
    record_.take();
    const Ordering onFailure = takeOrdering();
    const uint32_t alignment = knownAlignment(record_.take(2)[1]);
    return out_.compareExchange(address, expected, wanted.value(),
                                out_.accessTo(expected.type, flags, alignment, onSuccess),
                                onFailure, at);
  }

  // Calls.

  void startSite(uint64_t convention, const AttributeList& attributes, LlType type) {
    if (!attributes.refusal.empty()) in_.fail(attributes.refusal);
    site_.at = in_.position();
    site_.convention = conventionNumbered(in_, convention);
    site_.result = types_.member(type, 0).type;
    site_.ofResult = attributes.ofResult;
    site_.arguments.clear();
  }

  void readArguments(LlType type, const AttributeList& attributes, FunctionAttributes ofCallee) {
    const uint64_t fixedCount = types_.memberCount(type);
    for (size_t i = 0; i < fixedCount || !record_.empty(); ++i) {
      const Reference argument =
          i < fixedCount ? take(types_.member(type, i + 1).type) : takeTyped();
      if (argument.type.is(LlType::Kind::Metadata)) {
        const Datum node = file_.metadata.datumOf(nodeNumbered(argument.value));
        site_.arguments.push_back({{argument.type}, {}, file_.metadata.stringIn(node)});
      } else {
        site_.arguments.push_back({use(argument), attributes.ofParameter(i)});
      }
    }
    if (site_.arguments.size() > fixedCount && !types_.composite(type).isVariadic)
      in_.failDamaged("a call has too many arguments");
    if (hasBundle_) in_.fail("operand bundles are not supported");
    rules_.add(site_.attributes = ofCallee, attributes.ofFunction);
  }

  void takeDeclaredAttributes(const Prototype& callee) {
    if (!callee.attributes || !callee.attributes->changesPassing || site_.saysHowToPass()) return;
    const LlType type = file_.types.functionAt(in_, callee.type);
    site_.ofResult.extension = callee.attributes->ofResult.extension;
    for (size_t i = 0; i < std::min<size_t>(site_.arguments.size(), types_.memberCount(type));
         ++i) {
      if (types_.areEqual(types_.member(type, i + 1).type, site_.arguments[i].operand.type))
        site_.arguments[i].attributes = callee.attributes->ofParameter(i);
    }
  }

  Operand readCall(Code code) {
    const CallHead head(code, record_, file_);
    const Value before = function_.blocks[out_.builder().block()].last;
    const Operand result = readCallee(code, head);
    hasBundle_ = false;
    if (code == Code::Invoke) {
      const Edge returned = edgeTo(head.successors[0]);
      out_.invoke(before, returned, edgeTo(head.successors[1]));
    }
    return result;
  }

  Operand readCallee(Code code, const CallHead& head) {
    const LlType type = file_.types.functionAt(in_, head.type);
    startSite(head.convention, head.attributes, type);
    function_.forbidsTailCalls |= head.forbidsTail;
    const Reference callee = takeTyped();
    const Constant* constant = constantAt(callee.value);
    if (constant != nullptr && constant->code == ConstantCode::Assembly)
      return readInlineAssembly(code, head, type, *constant);
    if (code == Code::CallBranch) in_.fail("'callbr' is supported only for inline assembly");

    const bool isDirect = constant != nullptr && constant->code == ConstantCode::Global;
    static constexpr Global kUnknown;
    const Global& global = isDirect ? file_.globals[constant->payload] : kUnknown;
    if (isDirect && !global.symbol) {
      in_.named = file_.prototypes[constant->payload].name;
      if (!global.intrinsic.isKnown()) in_.refuse(site_.at, "intrinsic");
      const Intrinsic* intrinsic = global.intrinsic.intrinsic;
      if (intrinsic && isHint(*intrinsic) && site_.result.is(LlType::Kind::Void) &&
          code == Code::Call)
        return {};
      readArguments(type, head.attributes, {});
      return out_.callIntrinsic(site_, global.intrinsic);
    }
    const Value address =
        isDirect ? function_.address(global.symbol) : use({callee.value, types_.pointer()}).value();
    readArguments(type, head.attributes, global.attributes);
    if (isDirect) takeDeclaredAttributes(file_.prototypes[constant->payload]);
    out_.warnOfCall(site_, global, function_.origin);
    return out_.call(site_, address, global,
                     types_.composite(type).isVariadic ? type : site_.result, head.flags);
  }

  Operand readInlineAssembly(Code code, const CallHead& head, LlType type,
                             const Constant& constant) {
    auto [source, isIntel, mayUnwind] =
        InlineAssemblyRecord({in_, file_.constants.operandsOf(constant)});
    source.origin = function_.origin;
    out_.checkDialect(source, isIntel, mayUnwind, site_.at);
    readArguments(type, head.attributes, {});
    if (code != Code::CallBranch) return out_.callAssembly(site_, source).result;

    edges_.assign(1, edgeTo(head.fallThrough));
    for (const uint32_t block : head.successors) {
      edges_.push_back(edgeTo(block));
      const auto label = file_.labels.find({body_.global, block});
      source.labels.push_back(label != file_.labels.end() ? label->second : SymbolId());
    }
    const auto [result, exit] = out_.callAssembly(site_, source);
    out_.leaveAssembly(exit, edges_);
    return result;
  }

  // For debuggers.

  /// Reads the records that follow an instruction, but speak of the point before it. False if it
  /// was itself only for debuggers.
  [[gnu::noinline]] bool locate(Record instruction) {
    DebugRecords& debug = debug_.value();
    std::optional<DebugPosition> position;
    for (Record record = instruction.next(); record.isForDebuggers(); record = record.next()) {
      Operands operands(in_, record.operands());
      if (record.code() == Code::Location) {
        latestPosition_ = {operands.take(), operands.take(), nodeNumbered(operands.take() - 1),
                           nodeNumbered(operands.take() - 1)};
      }
      if (record.code() <= Code::Location) {
        position = latestPosition_;
      } else if (record.code() < Code::DebugLabel) {
        readDebugRecord(record.code(), operands, next_ + hasValue(instruction, file_, in_));
      }
    }
    if (instruction.code() == Code::Call &&
        readDebugCall(position.value_or(DebugPosition()).inlinedAt))
      return false;
    debug.locate(position, attached().store);
    return true;
  }

  DebugRecord::Term termOf(std::optional<uint32_t> value, NodeId expression) {
    const DebugRecords& debug = debug_.value();
    DebugRecord::Term term;
    if (const Constant* constant = value ? constantAt(*value) : nullptr) {
      using enum ConstantCode;
      const LlType type = file_.types.peek(constant->type);
      const auto words = constant->code == Float ? file_.constants.operandsOf(*constant)
                                                 : std::span<const uint64_t>();
      if (constant->code == Global) {
        term = debug.termOf(file_.globals[constant->payload]);
      } else if (type.isScalar() &&
                 (constant->code == Null || constant->code == Integer || !words.empty())) {
        term = DebugRecords::termOf(type.scalar, constant->code == Integer ? constant->payload
                                                 : words.empty()           ? 0
                                                                           : words[0]);
      }
    } else if (value) {
      term = debug.termOf(peek(*value));
    }
    term.expression = file_.metadata.expressionOf(Datum::of(expression));
    return term;
  }

  void setSource(DebugRecord& record, NodeId value, NodeId expression) {
    record.source = termOf(file_.metadata.valueIn(value), expression);
    for (const uint32_t listed : file_.metadata.valuesListedIn(value)) {
      if (const auto used = peek(listed)) record.listed.push_back(used->value());
    }
  }

  void setAddress(DebugRecord& record, std::span<const NodeId, 3> nodes) {
    record.store = nodes[0];
    record.address = termOf(file_.metadata.valueIn(nodes[1]), nodes[2]);
  }

  /// A plain value is counted back from `next`.
  void readDebugRecord(Code code, Operands<uint32_t> operands, uint32_t next) {
    using enum DebugRecord::Kind;
    const auto takeNode = [&] { return nodeNumbered(operands.take()); };
    const NodeId location = takeNode(), variable = takeNode(), expression = takeNode();
    DebugRecord record{code == Code::DebugDeclare  ? Declaration
                       : code == Code::DebugAssign ? Assignment
                                                   : Value,
                       variable, file_.metadata.positionOf(location).inlinedAt};
    if (code == Code::DebugPlainValue) {
      record.source = termOf(next - operands.take(), expression);
    } else {
      setSource(record, takeNode(), expression);
    }
    if (code == Code::DebugAssign) {
      const NodeId store = takeNode(), steps = takeNode();
      setAddress(record, std::array{store, takeNode(), steps});
    }
    debug_.value().add(record);
  }

  /// False unless the instruction calls one of the `llvm.dbg` intrinsics.
  bool readDebugCall(NodeId inlinedAt) {
    constexpr std::string_view kPrefix = "llvm.dbg.";
    Operands operands = record_;
    const CallHead head(Code::Call, operands, file_);
    const Constant* callee = constantAt(next_ - operands.take());
    if (callee == nullptr || callee->code != ConstantCode::Global) return false;
    const std::string_view name = file_.prototypes[callee->payload].name;
    if (!name.starts_with(kPrefix)) return false;
    const auto* kind = kRecordKinds.find(name.substr(kPrefix.size()));
    if (kind == nullptr) return true;
    const auto takeNode = [&] { return nodeNumbered(next_ - operands.take()); };
    const NodeId value = takeNode();
    DebugRecord record{*kind, takeNode(), inlinedAt};
    setSource(record, value, takeNode());
    if (*kind == DebugRecord::Kind::Assignment)
      setAddress(record, std::array{takeNode(), takeNode(), takeNode()});
    debug_.value().add(record);
    return true;
  }

  const Records records_;
  Operands<uint32_t> record_;
  const uint32_t firstInstruction_ = file_.firstInstructionOf(body_);
  uint32_t next_ = firstInstruction_;  ///< The number that the next value gets.
  uint32_t instruction_ = 0;           ///< Attachments count those without values too.
  uint32_t blockCount_ = 0;
  bool hasBundle_ = false;
  AttributeRules rules_{file_.system};
  LlType resultType_;
  Vector<Attached> attached_;
  Vector<Phi> phis_;
  Vector<Edge> edges_;
  CallSite site_{};
  std::optional<DebugRecords> debug_;
  DebugPosition latestPosition_;
};

}  // namespace

void File::read(uint32_t index, Function& function) const {
  BodyReader(*this, index, function).run();
}

}  // namespace tenon::ll::bc
