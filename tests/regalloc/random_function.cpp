#include "tenon/tests/regalloc/random_function.h"

#include <algorithm>
#include <random>
#include <vector>

#include "tenon/ir/analysis/loops.h"
#include "tenon/ir/machine/prospects.h"

namespace tenon::test {
namespace {

constexpr unsigned kMostBlocks = 14;
constexpr unsigned kMostInstructionsInABlock = 8;
constexpr unsigned kMostPhisInABlock = 4;
/// No instruction below needs more registers of one class at once.
constexpr unsigned kFewestRegisters = 4;
/// The first registers of each class carry arguments and results.
constexpr unsigned kArgumentRegisters = 3;
constexpr unsigned kResultRegisters = 2;

constexpr Virtual kWordValue{RegisterClass::General, 8};
constexpr std::array kFloatValues{Virtual{RegisterClass::Float, 4},
                                  Virtual{RegisterClass::Float, 8},
                                  Virtual{RegisterClass::Float, 16}};
constexpr std::array kBothClasses{RegisterClass::General, RegisterClass::Float};
/// The allocator reads no meaning into a target's opcodes, so one serves for all.
constexpr MachineOpcode kTargetOpcode = generic::kFirstTargetOpcode;

Register registerOf(RegisterClass kind, unsigned number) {
  return kind == RegisterClass::Float ? Register::floating(number) : Register::general(number);
}

/// What FlowGraph needs of a function.
struct BareGraph {
  std::span<const MachineEdge> edges(BlockId block) const { return blocks[block]; }

  IdVector<BlockId, std::vector<MachineEdge>> blocks;
};

class FunctionGenerator {
 public:
  FunctionGenerator(uint32_t seed, RandomFunction& out)
      : random_(seed), out_(out), function_(out.machine) {}

  void run() {
    function_.source = &out_.source;
    function_.registerFile = &out_.registerFile;
    if (oneIn(4)) {  // With a profile, linear scan tries several tactics.
      out_.source.entryCount = 1000;
      out_.source.prominence = 1;
    }
    chooseRegisters();
    createBlocks(randomGraph());

    const FlowGraph graph(function_);
    const Dominators dominators(graph);
    IdVector<BlockId, std::vector<VirtualId>> availableAtEnd(function_.blocks.size());
    IdVector<BlockId, std::vector<VirtualId>> phis(function_.blocks.size());
    for (const BlockId block : function_.blocks.ids()) {
      if (block != kEntryBlock) available_ = availableAtEnd[dominators.parent(block)];
      if (graph.predecessors(block).size() > 1) phis[block] = definePhis();
      fillBlock(block);
      availableAtEnd[block] = available_;
    }
    for (const BlockId block : function_.blocks.ids()) {
      std::vector<PhiInput> inputs;
      for (const VirtualId phi : phis[block]) {
        for (const BlockId from : graph.predecessors(block)) {
          available_ = availableAtEnd[from];
          // Selection defines no constant for a phi, and coalescing relies on that.
          std::erase_if(available_,
                        [&](VirtualId id) { return function_.virtuals[id].isConstant; });
          inputs.push_back({phi, valueOrConstant(function_.virtuals[phi]), from});
        }
      }
      function_.blocks[block].phiInputs = appendTo(function_.phiInputPool, inputs);
    }
    weighProspects(function_);
  }

 private:
  // The standard's distributions differ between libraries; its engines do not.
  unsigned below(size_t limit) { return random_() % limit; }
  bool oneIn(unsigned times) { return below(times) == 0; }

  // Registers.

  void chooseRegisters() {
    RegisterFile& file = out_.registerFile;
    RegisterBudget& budget = out_.budget;
    file.names.fill("a register");
    file.wordBytes = kWordValue.bytes;
    file.fewestGeneral = kFewestRegisters;
    for (const RegisterClass kind : kBothClasses) {
      for (unsigned n = 0, count = kFewestRegisters + below(4); n < count; ++n) {
        const Register reg = registerOf(kind, n);
        file.allocatable.add(reg);
        budget.order[kind].push_back(reg);
        if (n >= kArgumentRegisters && !oneIn(4)) budget.costly.add(reg);
      }
    }
    if (oneIn(2)) budget.partlyPreserved = budget.costly & RegisterSet::all(RegisterClass::Float);
  }

  /// Mostly the convention's mask; else any other, as interprocedural allocation gives.
  RegisterSet randomClobbers() {
    const RegisterSet all = out_.registerFile.allocatable;
    if (!oneIn(3)) return all - out_.budget.costly;
    RegisterSet clobbers;
    for (const Register reg : all) {
      if (oneIn(2)) clobbers.add(reg);
    }
    return clobbers;
  }

  // Blocks.

  /// A random tree, which reaches every block; then edges forward, far back and a little back.
  BareGraph randomGraph() {
    const unsigned count = 1 + below(kMostBlocks);
    BareGraph graph;
    graph.blocks.resize(count);
    const auto link = [&](unsigned from, unsigned to) {
      auto& edges = graph.blocks[BlockId(from)];
      if (std::ranges::count(edges, BlockId(to), &MachineEdge::target) != 0) return;
      edges.push_back({BlockId(to), oneIn(4) ? 0.001F : 1});
    };
    for (unsigned to = 1; to < count; ++to) link(to - 1 - below(std::min(to, 2U)), to);
    for (unsigned from = 0; from + 1 < count; ++from) {
      const bool isLeaf = graph.blocks[BlockId(from)].empty();
      if (oneIn(4) != isLeaf) link(from, from + 1 + below(count - from - 1));
      if (from == 0) continue;
      if (oneIn(4)) link(from, 1 + below(from));
      if (oneIn(4)) link(from, from - below(std::min(from, 3U)));
    }
    return graph;
  }

  /// Numbers the blocks as selection does: after their dominators, and each loop's together.
  void createBlocks(const BareGraph& bare) {
    const FlowGraph graph(bare);
    const Dominators dominators(graph);
    const Loops loops(graph, dominators);
    IdVector<BlockId, BlockId> renumbered(bare.blocks.size());
    for (const BlockId old : loops.order())
      renumbered[old] = function_.blocks.add({.frequency = 0});
    const auto headerOf = [&](LoopId loop) {
      return loop ? renumbered[loops[loop].header] : BlockId();
    };
    function_.blocks[kEntryBlock].frequency = 1;
    for (const BlockId old : loops.order()) {
      const BlockId id = renumbered[old];
      MachineBlock& block = function_.blocks[id];
      const LoopId loop = loops.loopOf(old);
      if (id != kEntryBlock) block.dominator = renumbered[dominators.parent(old)];
      block.loopHeader = headerOf(loop);
      if (block.loopHeader == id) {
        block.outerHeader = headerOf(loops[loop].parent);
        block.loopEnd = BlockId(id.index + loops[loop].blocks.count);
        block.frequency *= static_cast<float>(2 + below(30));
      }
      std::vector<MachineEdge> edges = bare.blocks[old];
      float total = 0;
      for (const MachineEdge& edge : edges) total += edge.probability;
      for (MachineEdge& edge : edges) {
        edge = {renumbered[edge.target], edge.probability / total};
        if (edge.target > id)
          function_.blocks[edge.target].frequency += block.frequency * edge.probability;
      }
      block.edges = appendTo(function_.edgePool, edges);
    }
  }

  // Values. A Virtual stands for its type: its class and its size.

  Virtual typeIn(RegisterClass kind) {
    return kind == RegisterClass::General ? kWordValue : kFloatValues[below(kFloatValues.size())];
  }
  Virtual randomType() { return typeIn(oneIn(3) ? RegisterClass::Float : RegisterClass::General); }

  VirtualId newConstant(Virtual type, bool isDefined) {
    return function_.virtuals.add({.registerClass = type.registerClass,
                                   .bytes = type.bytes,
                                   .isConstant = true,
                                   .isDefined = isDefined,
                                   .bits = below(4)});
  }

  /// An available value of this type; now and then, and if there is no such value, none.
  VirtualId pickValue(Virtual type) {
    std::vector<VirtualId> candidates;
    for (const VirtualId id : available_) {
      const Virtual& value = function_.virtuals[id];
      if (value.registerClass == type.registerClass && value.bytes == type.bytes)
        candidates.push_back(id);
    }
    return candidates.empty() || oneIn(8) ? VirtualId() : candidates[below(candidates.size())];
  }

  /// For a phi, or a fixed or tied operand, whose constant needs no definition.
  VirtualId valueOrConstant(Virtual type) {
    const VirtualId value = pickValue(type);
    return value ? value : newConstant(type, false);
  }

  std::vector<VirtualId> definePhis() {
    std::vector<VirtualId> phis(below(kMostPhisInABlock + 1));
    for (VirtualId& phi : phis) available_.push_back(phi = function_.virtuals.add(randomType()));
    return phis;
  }

  // Operands.

  Operand use(Virtual type, Role role = Role::Use) {
    if (role == Role::Tied) return {valueOrConstant(type), {}, role};
    VirtualId value = pickValue(type);
    if (!value) {
      value = newConstant(type, true);
      append(function_.materialize(value, {}), {{value, {}, Role::Def}});
    }
    return {value, {}, role};
  }
  Operand def(Virtual type, Role role = Role::Def) {
    return {function_.virtuals.add(type), {}, role};
  }
  Operand fixedUse(Register reg) {
    return {valueOrConstant(typeIn(reg.registerClass())), reg, Role::FixedUse};
  }
  Operand fixedDef(Register reg) {
    if (oneIn(4)) return {{}, reg, Role::FixedDef};
    return {function_.virtuals.add(typeIn(reg.registerClass())), reg, Role::FixedDef};
  }

  /// Adds fixed operands in some of the first `most` registers of each class.
  void addFixed(std::vector<Operand>& operands, Role role, unsigned most) {
    for (const RegisterClass kind : kBothClasses) {
      for (unsigned n = 0, count = below(most + 1); n < count; ++n) {
        const Register reg = registerOf(kind, n);
        operands.push_back(role == Role::FixedUse ? fixedUse(reg) : fixedDef(reg));
      }
    }
  }

  // Instructions.

  MachineInstruction& append(MachineInstruction instruction, const std::vector<Operand>& operands) {
    instruction.firstOperand = appendTo(function_.operandPool, operands).first;
    instruction.operandCount = static_cast<uint16_t>(operands.size());
    for (const Operand& operand : operands) {
      if (operand.value && isDefinition(operand.role)) available_.push_back(operand.value);
    }
    return function_.instructions.emplace_back(instruction);
  }

  MachineInstruction& emit(const std::vector<Operand>& operands, Traits traits = 0,
                           MachineOpcode opcode = kTargetOpcode) {
    return append({{.opcode = opcode, .traits = traits}}, operands);
  }

  void emitCall(const std::vector<Operand>& operands, RegisterSet clobbers) {
    emit(operands, machine_trait::kCall).call = function_.calls.add({clobbers});
    function_.makesCalls = true;
  }

  void emitRandomCall() {
    std::vector<Operand> operands;
    if (oneIn(3)) operands.push_back(use(kWordValue));
    addFixed(operands, Role::FixedUse, kArgumentRegisters);
    addFixed(operands, Role::FixedDef, kResultRegisters);
    emitCall(operands, randomClobbers());
  }

  /// Each shape is that of the real instruction named beside it.
  void emitRandomInstruction() {
    using enum Role;
    using machine_trait::kCommutative, machine_trait::kMemory;
    const Virtual type = randomType();
    const Register first = Register::general(0);
    const Register second = Register::general(1);
    const auto base = [&] { return use(kWordValue, Base); };
    const auto index = [&] { return use(kWordValue, Index); };
    switch (below(13)) {
      case 0: emit({def(type), use(type), use(type)}); break;                       // RISC add
      case 1: emit({def(type), use(type, Tied), use(type, Foldable)}); break;       // x86 sub
      case 2: emit({def(type), use(randomType(), Foldable)}); break;                // cvtsi2sd
      case 3: emit({def(type), use(type, Tied), use(type), use(type)}); break;      // vmla
      case 4: emit({def(type), base(), index()}, kMemory); break;                   // load
      case 5: emit({use(type), base(), index()}, kMemory); break;                   // store
      case 6: emit({def(type), use(type, Tied), base(), index()}, kMemory); break;  // add, memory
      case 7:                                                                       // x86 add
        emit({def(type), use(type, Tied), use(type, Foldable)}, kCommutative);
        break;
      case 8:  // An atomic update's loop
        emit({def(type, EarlyDef), def(kWordValue, EarlyDef), use(kWordValue), use(type)});
        break;
      case 9:  // x86 div
        emit({use(kWordValue, Foldable), fixedUse(first), fixedDef(first), fixedDef(second)});
        break;
      case 10: emit({def(kWordValue), use(kWordValue, Tied), fixedUse(second)}); break;  // shl, cl
      case 11: emit({def(type), use(type, Tied)}, 0, generic::kTie); break;
      default: emitRandomCall();
    }
  }

  void emitTerminator(size_t successors) {
    if (successors == 1) {
      emit({}, 0, generic::kJump);
    } else if (successors > 1) {
      emit({use(kWordValue), use(kWordValue)}, successors == 2 ? machine_trait::kBranch : Traits());
    } else if (oneIn(5)) {
      emit({}, 0, generic::kUnreachable);
    } else {
      std::vector<Operand> results;
      addFixed(results, Role::FixedUse, kResultRegisters);
      emit(results, machine_trait::kExit);
    }
  }

  void fillBlock(BlockId block) {
    const auto first = static_cast<uint32_t>(function_.instructions.size());
    if (block == kEntryBlock) {
      std::vector<Operand> arguments;
      addFixed(arguments, Role::FixedDef, kArgumentRegisters);
      emit(arguments, 0, generic::kEntry);
    }
    for (unsigned n = below(kMostInstructionsInABlock + 1); n > 0; --n) emitRandomInstruction();
    emitTerminator(function_.edges(block).size());
    function_.blocks[block].code = {first,
                                    static_cast<uint32_t>(function_.instructions.size() - first)};
  }

  std::mt19937 random_;
  RandomFunction& out_;
  MachineFunction& function_;
  /// The values whose definitions dominate the next instruction.
  std::vector<VirtualId> available_;
};

}  // namespace

RandomFunction::RandomFunction(uint32_t seed) { FunctionGenerator(seed, *this).run(); }

}  // namespace tenon::test
