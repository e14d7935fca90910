#include "tenon/ir/interpreter/interpreter.h"

#include <fmt/core.h>

#include <algorithm>

#include "tenon/ir/edit.h"
#include "tenon/ir/interpreter/arithmetic.h"
#include "tenon/ir/text/text.h"

namespace tenon {

/// One call of run(). It keeps its own stack, so the depth of the program's calls is not the
/// host's.
class Interpreter::Execution {
 public:
  explicit Execution(Interpreter& owner) : owner_(owner), memory_(owner.memory_) {}

  Values run(const Function& function, Values arguments) {
    enter(function, std::move(arguments), {}, nullptr);
    try {
      while (!stack_.empty()) step();
    } catch (const Error& error) {
      std::string_view cause = error.what();
      if (cause.starts_with("error: ")) cause.remove_prefix(cause.find(' ') + 1);
      throw culprit_->error(
          fmt::format("{}, at {}", cause, describeInstruction(*culprit_, current_)));
    }
    return std::move(results_);
  }

 private:
  using Objects = Vector<uint64_t>;

  struct Activation {
    const Function* function;
    Values arguments;
    IdVector<Value, WideInt> values;
    std::shared_ptr<Environment> environment;
    Objects fixedObjects;
    Objects allocas;
    Value next;
    Value call;  ///< The one that it waits for, or last made.
  };

  Activation& top() { return stack_.back(); }
  const Function& function() { return *top().function; }
  WideInt pointer(uint64_t address) const {
    return WideInt(owner_.module_.pointerType.bits(), address);
  }
  uint64_t allocate(uint64_t bytes, uint64_t alignment) {
    return memory_.allocate(bytes, std::max<uint64_t>(alignment, 1), owner_.options_.arbitraryByte);
  }

  WideInt arbitrary(Type type) const {
    const uint64_t word = owner_.options_.arbitraryByte * (UINT64_MAX / UINT8_MAX);
    return {type.bits(), std::vector((type.bits() + 63) / 64, word)};
  }

  /// That of the call of `enclosing` that the current one sees; null if `enclosing` is none.
  std::shared_ptr<Environment> environmentOf(SymbolId enclosing) {
    std::shared_ptr<Environment> found = enclosing ? top().environment : nullptr;
    while (found && found->function != enclosing) found = found->parent;
    if (enclosing && !found) throw Error("this belongs to a function that is not around it");
    return found;
  }

  FunctionValue bind(SymbolId symbol) {
    return {symbol, environmentOf(owner_.module_.symbols[symbol].parent)};
  }

  static void keep(Environment* environment) {
    for (; environment != nullptr; environment = environment->parent.get()) {
      environment->isKept = true;
    }
  }

  WideInt makeFunctionValue(SymbolId symbol) {
    const uint64_t address = allocate(0, 1);
    keep((owner_.functionValues_[address] = bind(symbol)).parent.get());
    return pointer(address);
  }

  WideInt valueOf(Value value) {
    value = function().resolve(value);
    const Instruction& source = function()[value];
    switch (source.opcode) {
      case Opcode::Constant: return WideInt(source.type.bits(), source.bits());
      case Opcode::WideConstant: return {source.type.bits(), function().words(value)};
      case Opcode::Undefined: return arbitrary(source.type);
      case Opcode::Address: return pointer(owner_.addressOf(source.symbol()) + source.immediate);
      case Opcode::LocalAddress:
        return pointer(top().environment->locals[source.local()] + source.immediate);
      case Opcode::OuterAddress:
        return pointer(environmentOf(source.owner())->locals[source.local()] + source.immediate);
      default: return top().values[value];
    }
  }

  void step() {
    culprit_ = &function();
    current_ = top().next;
    const Instruction& instruction = function()[current_];
    if (++owner_.steps_ > owner_.options_.stepLimit) throw Error("the step limit is reached");
    top().next = instruction.next;
    operands_.clear();
    for (const Value operand : function().operands(current_)) operands_.push_back(valueOf(operand));

    if (instruction.is(Opcode::Call)) return call(instruction);
    if (instruction.is(Opcode::Return)) return leave();
    if (instruction.is(Opcode::Resume)) {
      pop();
      return unwind(operands_[0].low());
    }
    if (instruction.has(trait::kTerminator))
      return follow(instruction.block, edgeTaken(instruction));
    if (instruction.type.isVoid()) return perform(instruction);
    top().values[current_] = compute(instruction);
  }

  // Instructions within a block.

  WideInt compute(const Instruction& instruction) {
    switch (instruction.opcode) {
      using enum Opcode;
      case Parameter:
        return pick(top().arguments, instruction.immediate, instruction.type, "argument");
      case Result: return pick(results_, instruction.immediate, instruction.type, "result");
      case LandingPad: return results_[0];
      case Derive: return operands_[0] + operands_[1];
      case ToReference:
      case FromReference:
      case Opaque:
      case ThreadAddress: return operands_[0];
      case Closure: return makeFunctionValue(function()[instruction.operands[0]].symbol());
      case CycleCount:
      case StackGuard: return arbitrary(instruction.type);
      case Load:
        return memory_.load(accessed(instruction, 0, instruction.immediate),
                            instruction.type.bits());
      case MaskedLoad: return loadMasked(instruction.type);
      case AtomicUpdate:
      case CompareExchange: return exchange(instruction);
      case StackAllocate:
        return pointer(
            top().allocas.emplace_back(allocate(operands_[0].low(), instruction.immediate)));
      case StackSave: return pointer(top().allocas.size());
      default: break;
    }
    if (!instruction.has(trait::kPure)) failWithoutMachine();
    return computePure(function(), instruction, operands_, owner_.options_.fusesMultiplyAdd,
                       arbitrary(instruction.type));
  }

  /// The address of a lane of a MaskedLoad or a MaskedStore, if its mask enables that.
  std::optional<uint64_t> enabledLane(Type type, unsigned lane) const {
    if (laneOf(operands_.back(), type, lane).isZero()) return {};
    return operands_[0].low() + uint64_t{lane} * type.lane().bytes();
  }

  WideInt loadMasked(Type type) {
    return joinLanes(type, [&](unsigned lane) {
      const auto address = enabledLane(type, lane);
      return address ? memory_.load(*address, type.laneBits()) : WideInt(type.laneBits());
    });
  }

  void storeMasked(Type type) {
    for (unsigned lane = 0; lane < type.lanes(); ++lane) {
      if (const auto address = enabledLane(type, lane))
        memory_.store(*address, laneOf(operands_[1], type, lane));
    }
  }

  void perform(const Instruction& instruction) {
    switch (instruction.opcode) {
      using enum Opcode;
      case Store:
        return memory_.store(accessed(instruction, 0, instruction.immediate), operands_[1]);
      case MaskedStore: return storeMasked(function().typeOf(instruction.operands[1]));
      case MemCopy:
      case MemMove:
      case MemSet: return fill(instruction);
      case StackRestore: return release(top().allocas, operands_[0].low());
      case Fence:
      case InstructionFence:
      case SaveRegisters:
      case LifetimeMarker:
      case Prefetch: return;
      case Trap: throw Error("the program trapped");
      default: failWithoutMachine();
    }
  }

  [[noreturn]] static void failWithoutMachine() { throw Error("this needs a real machine"); }

  static const WideInt& pick(const Values& values, size_t index, Type type, const char* noun) {
    if (index >= values.size() || values[index].width() != type.bits()) {
      throw Error(
          fmt::format("{} {} is missing or is not an {}", noun, index + 1, printType(type)));
    }
    return values[index];
  }

  uint64_t accessed(const Instruction& instruction, size_t operand, int32_t offset = 0) const {
    const uint64_t address = pointer(operands_[operand].low() + offset).low();
    if (address & lowMask(instruction.access().alignmentLog2)) {
      throw Error(fmt::format("the address {:#x} is misaligned", address));
    }
    return address;
  }

  void fill(const Instruction& instruction) {
    const uint64_t count = operands_[2].low();
    if (count == 0) return;
    const uint64_t to = accessed(instruction, 0);
    if (instruction.is(Opcode::MemSet)) {
      const auto bytes = memory_.write(to, count);
      return std::fill(bytes.begin(), bytes.end(), operands_[1].low());
    }
    const uint64_t from = accessed(instruction, 1);
    if (instruction.is(Opcode::MemCopy) && to != from &&
        std::max(to, from) - std::min(to, from) < count) {
      throw Error("the ranges overlap");
    }
    memory_.copy(to, from, count);
  }

  WideInt exchange(const Instruction& instruction) {
    const uint64_t address = accessed(instruction, 0);
    WideInt old = memory_.load(address, instruction.type.bits());
    const WideInt& value = operands_[1];
    if (instruction.is(Opcode::CompareExchange)) {
      if (old == value) memory_.store(address, operands_[2]);
    } else {
      // In the order of AtomicOperation.
      const std::array updates{value,       old + value, old - value,
                               old & value, old | value, old ^ value};
      memory_.store(address, updates[instruction.immediate]);
    }
    return old;
  }

  // Control flow.

  size_t edgeTaken(const Instruction& terminator) {
    switch (terminator.opcode) {
      case Opcode::Jump: return 0;
      case Opcode::Invoke: return kReturnEdge;
      case Opcode::Branch: return operands_[0].bit(0) ? 0 : 1;
      case Opcode::Switch: {
        const auto cases = function().words(current_);
        const auto found = std::find(cases.begin(), cases.end(), operands_[0].low());
        return found == cases.end() ? 0 : found - cases.begin() + 1;
      }
      case Opcode::JumpTable: {
        const auto entries = function().words(current_);
        if (operands_[0].low() >= entries.size()) throw Error("the index is past the jump table");
        return entries[operands_[0].low()];
      }
      case Opcode::IndirectJump: return edgeToLabel(terminator.block, operands_[0].low());
      default: throw Error("the program reached what cannot be reached");
    }
  }

  size_t edgeToLabel(BlockId from, uint64_t address) {
    const auto edges = function().edges(from);
    for (const Label& label : function().labels) {
      if (owner_.addressOf(label.symbol) != address) continue;
      for (size_t i = 0; i < edges.size(); ++i) {
        if (edges[i].target == label.block) return i;
      }
    }
    throw Error("the address is not that of a listed block");
  }

  /// The phis of the target all read their inputs before any of them changes.
  void follow(BlockId from, size_t edge) {
    const Function& code = function();
    const Value first = code.blocks[code.edges(from)[edge].target].first;
    operands_.clear();
    for (Value phi = first; code[phi].is(Opcode::Phi); phi = code[phi].next) {
      const auto sources = code.phiBlocks(phi);
      const auto found = std::find(sources.begin(), sources.end(), from);
      if (found == sources.end()) throw Error("a phi has no input for this edge");
      operands_.push_back(valueOf(code.operands(phi)[found - sources.begin()]));
    }
    Value next = first;
    for (WideInt& input : operands_) {
      top().values[next] = std::move(input);
      next = code[next].next;
    }
    top().next = next;
  }

  // Calls.

  /// Replaces the address of each thing that is passed by value with the address of a copy.
  Objects copyAggregates(const Function& code, std::span<const Parameter> list, Values& values) {
    Objects copies;
    if (code.isSplitIntoPieces) return copies;
    for (size_t i = 0; i < std::min(list.size(), values.size()); ++i) {
      uint64_t bytes = list[i].bytes;
      uint64_t alignment = list[i].alignment;
      if (list[i].passing == Passing::Struct) {
        const Aggregate& aggregate = owner_.module_.aggregates[list[i].aggregate];
        bytes = aggregate.bytes;
        alignment = aggregate.alignment;
      } else if (list[i].passing != Passing::Copy) {
        continue;
      }
      copies.push_back(allocate(bytes, alignment != 0 ? alignment : code.pointerType().bytes()));
      memory_.copy(copies.back(), values[i].low(), bytes);
      values[i] = pointer(copies.back());
    }
    return copies;
  }

  void release(Objects& objects, size_t kept = 0) {
    for (; objects.size() > kept; objects.pop_back()) memory_.release(objects.back());
  }

  void enter(const Function& callee, Values arguments, Objects copies,
             std::shared_ptr<Environment> parent) {
    if (stack_.size() >= owner_.options_.callDepthLimit) throw Error("the calls nest too deeply");
    Activation activation{&callee, std::move(arguments)};
    activation.values.resize(callee.instructions.size());
    activation.fixedObjects = std::move(copies);
    activation.environment =
        std::make_shared<Environment>(Environment{callee.symbol, {}, std::move(parent)});
    for (const Local& local : callee.locals) {
      activation.environment->locals.add(allocate(local.bytes, local.alignment));
    }
    activation.next = callee.blocks[kEntryBlock].first;
    stack_.push_back(std::move(activation));
  }

  void pop() {
    release(top().allocas);
    release(top().fixedObjects);
    if (!top().environment->isKept) release(top().environment->locals);
    stack_.pop_back();
  }

  FunctionValue calleeAt(uint64_t address) {
    if (function().signatureOf(current_).convention == ConventionName::Closure) {
      const auto found = owner_.functionValues_.find(address);
      if (found == owner_.functionValues_.end()) throw Error("the callee is not a function value");
      return found->second;
    }
    const auto found = owner_.symbolsByAddress_.find(address);
    if (found == owner_.symbolsByAddress_.end()) throw Error("the callee is not a function");
    return bind(found->second);
  }

  void call(const Instruction& instruction) {
    const auto [symbol, parent] = calleeAt(operands_[0].low());
    Values arguments(operands_.begin() + 1, operands_.end());
    Objects copies =
        copyAggregates(function(), function().signatureOf(current_).parameters, arguments);
    top().call = current_;
    if (const Function* callee = owner_.bodyOf(symbol)) {
      if (instruction.detail & call::kMustBeTail) {
        if (parent == top().environment) keep(parent.get());
        pop();
      }
      return enter(*callee, std::move(arguments), std::move(copies), parent);
    }
    if (owner_.module_.symbols[symbol].name == "__cxa_throw" && arguments.size() == 3) {
      owner_.thrownTypes_[arguments[0].low()] = arguments[1].low();
      return unwind(arguments[0].low());
    }
    results_ = owner_.callExternal(symbol, arguments);
    const Objects kept =
        copyAggregates(function(), function().signatureOf(current_).results, results_);
    release(copies);
    resume(kept);
  }

  void leave() {
    results_ = operands_;
    const Objects copies = copyAggregates(function(), function().signature().results, results_);
    pop();
    if (!stack_.empty()) resume(copies);
  }

  /// Hands `results_`, and the copies that they point to, to the activation on top.
  void resume(const Objects& copies) {
    Activation& caller = top();
    caller.fixedObjects.insert(caller.fixedObjects.end(), copies.begin(), copies.end());
    const Type type = function().typeOf(caller.call);
    if (!type.isVoid()) caller.values[caller.call] = pick(results_, 0, type, "result");
  }

  // Exceptions. One is the address of what was thrown, and only equal types match.

  std::optional<TypeSelector> selectorFor(const Handler& handler, uint64_t exception) {
    const auto thrown = owner_.thrownTypes_.find(exception);
    if (thrown == owner_.thrownTypes_.end()) throw Error("this is not an exception");
    const auto matches = [&](TypeSelector selector) {
      const SymbolId type = function().caughtTypes[selector - 1];
      return !type || owner_.addressOf(type) == thrown->second;
    };
    for (const Clause& clause : handler.clauses) {
      if (std::ranges::any_of(clause.types, matches) != clause.isFilter)
        return clause.isFilter ? -1 : clause.types[0];
    }
    return handler.cleansUp ? std::optional(0) : std::nullopt;
  }

  void unwind(uint64_t exception) {
    for (; !stack_.empty(); pop()) {
      const Function& code = function();
      if (!code.isInvoked(top().call)) continue;
      const BlockId from = code[top().call].block;
      const Value pad = landingPadOf(code, code.edges(from)[kUnwindEdge].target);
      if (const auto selector = selectorFor(code.handlers[code[pad].immediate], exception)) {
        results_ = {pointer(exception), WideInt(kI32.bits(), static_cast<uint32_t>(*selector))};
        return follow(from, kUnwindEdge);
      }
    }
    throw Error("nothing catches the exception");
  }

  Interpreter& owner_;
  AddressSpace& memory_;
  std::vector<Activation> stack_;
  const Function* culprit_ = nullptr;  ///< The function of `current_`, even once it has returned.
  Value current_;
  Values operands_;
  Values results_;  ///< Of the latest call to return.
};

Interpreter::Interpreter(Module& module, Options options)
    : module_(module), options_(std::move(options)), memory_(module.pointerType.bits()) {
  for (const Definition& definition : module.functions)
    definitions_[definition.symbol.index] = definition;
  for (const SymbolAlias& alias : module.aliases) aliases_[alias.symbol.index] = alias;
  for (const Data& data : module.data) {
    addresses_[data.symbol.index] =
        memory_.allocate(data.size, module.symbols[data.symbol].alignment);
  }
  for (const Data& data : module.data) initialize(data);
}

void Interpreter::initialize(const Data& data) {
  const uint64_t start = addressOf(data.symbol);
  std::copy(data.bytes.begin(), data.bytes.end(), memory_.write(start, data.bytes.size()).begin());
  for (const DataAddress& field : data.addresses) {
    const uint64_t base = field.minus ? addressOf(field.minus) : 0;
    memory_.store(start + field.offset,
                  WideInt(field.bytes * 8, addressOf(field.symbol) + field.addend - base));
  }
  if (data.isConstant) memory_.makeReadOnly(start);
}

uint64_t Interpreter::addressOf(SymbolId symbol) {
  uint64_t offset = 0;
  for (auto alias = aliases_.find(symbol.index); alias != aliases_.end();
       alias = aliases_.find(symbol.index)) {
    offset += alias->second.offset;
    symbol = alias->second.target;
  }
  const Symbol& named = module_.symbols[symbol];
  if (!named.isDefined && named.linkage == Linkage::Weak) return offset;
  uint64_t& address = addresses_[symbol.index];
  if (address == 0) {
    address = memory_.allocate(0, named.alignment);
    symbolsByAddress_[address] = symbol;
  }
  return address + offset;
}

void Interpreter::substitute(Function function) {
  const uint32_t key = function.symbol.index;
  bodies_.insert_or_assign(key, std::move(function));
}

const Function* Interpreter::bodyOf(SymbolId symbol) {
  if (!bodies_.contains(symbol.index)) {
    const auto definition = definitions_.find(symbol.index);
    if (definition == definitions_.end()) return nullptr;
    substitute(module_.bodyOf(definition->second));
  }
  return &bodies_.at(symbol.index);
}

Interpreter::Values Interpreter::callExternal(SymbolId symbol, const Values& arguments) {
  const std::string name = module_.symbols[symbol].name;
  if (arguments.size() == 3 && (name == "memcpy" || name == "memmove")) {
    memory_.copy(arguments[0].low(), arguments[1].low(), arguments[2].low());
    return {arguments[0]};
  }
  if (arguments.size() == 3 && name == "memset") {
    const auto bytes = memory_.write(arguments[0].low(), arguments[2].low());
    std::fill(bytes.begin(), bytes.end(), arguments[1].low());
    return {arguments[0]};
  }
  const unsigned wordBits = module_.pointerType.bits();
  if (arguments.size() == 1 && name == "__cxa_allocate_exception")
    return {WideInt(wordBits, memory_.allocate(arguments[0].low(), wordBits / 4))};
  if (arguments.size() == 1 && name == "__cxa_begin_catch") {
    const SymbolId pointers = module_.find(kThrownType);
    const bool isPointer = pointers && thrownTypes_[arguments[0].low()] == addressOf(pointers);
    return {isPointer ? memory_.load(arguments[0].low(), wordBits) : arguments[0]};
  }
  if (name == "__cxa_end_catch") return {};
  if (!options_.external) throw Error(fmt::format("'{}' is not defined", name));
  return options_.external(*this, name, arguments);
}

Interpreter::Values Interpreter::run(std::string_view name, const Values& arguments) {
  const Function* function = bodyOf(module_.find(name));
  if (!function) throw Error(fmt::format("the module defines no function '{}'", name));
  return run(*function, arguments);
}

Interpreter::Values Interpreter::run(const Function& function, const Values& arguments) {
  return Execution(*this).run(function, arguments);
}

uint64_t Interpreter::runScalar(const Function& function,
                                std::initializer_list<uint64_t> arguments) {
  const auto parameters = function.signature().parameters;
  if (arguments.size() != parameters.size()) throw function.error("wrong number of arguments");
  Values values;
  for (const uint64_t argument : arguments)
    values.emplace_back(parameters[values.size()].type.bits(), argument);
  const Values results = run(function, values);
  return results.empty() ? 0 : results[0].low();
}

}  // namespace tenon
