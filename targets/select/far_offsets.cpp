// The accesses that one sum can serve form a cluster. The sum goes in their nearest common
// dominator, or before the loops around that, unless it would run more often there than they do.
// Then each block has its own.
#include "tenon/targets/select/far_offsets.h"

#include <algorithm>
#include <tuple>

#include "tenon/ir/support/sort.h"

namespace tenon {
namespace {

class OffsetSharer {
 public:
  OffsetSharer(MachineFunction& function, const OffsetRules& rules)
      : function_(function), rules_(rules), homes_(function.virtuals.size()) {}

  void run() {
    findAccesses();
    std::ranges::sort(accesses_, {}, [](const FarAccess& each) {
      return std::tuple(each.base, each.offset, each.place);
    });
    for (auto first = accesses_.begin(); first != accesses_.end();) {
      const int32_t anchor = rules_.anchorFor(first->offset);
      const auto end = std::find_if(first, accesses_.end(), [&](const FarAccess& each) {
        return each.base != first->base ||
               !rules_.fits(function_.instructions[each.place], int64_t{each.offset} - anchor);
      });
      if (end != first) shareCluster({first, end}, anchor);
      first = std::max(end, first + 1);
    }
    if (!sums_.empty()) insertSums();
  }

 private:
  struct FarAccess {
    VirtualId base;
    int32_t offset;
    uint32_t place;    ///< Among the function's instructions,
    uint32_t operand;  ///< and that of its base among the operands.
    BlockId block;
  };
  struct Sum {
    uint32_t before;
    MachineInstruction instruction;
  };

  void findAccesses() {
    for (const BlockId block : function_.blocks.ids()) {
      for (const PhiInput& input : function_.phiInputs(block)) homes_[input.to] = block;
      for (const MachineInstruction& each : function_.code(block)) {
        for (const Operand& operand : function_.operands(each)) {
          if (!operand.value) continue;
          if (isDefinition(operand.role)) homes_[operand.value] = block;
          if (operand.role != Role::Base || each.symbolic || each.offset == 0 ||
              rules_.fits(each, each.offset)) {
            continue;
          }
          accesses_.push_back({operand.value, each.offset,
                               static_cast<uint32_t>(&each - function_.instructions.data()),
                               static_cast<uint32_t>(&operand - function_.operandPool.data()),
                               block});
        }
      }
    }
  }

  /// Not so after a call that may unwind, or assembly that may jump.
  bool takesCodeAtEnd(BlockId block) const {
    const MachineInstruction& last = function_.code(block).back();
    return last.has(machine_trait::kBranch) ||
           (last.is(generic::kJump) && function_.edges(block).size() == 1);
  }

  BlockId outsideLoops(BlockId block, VirtualId base) const {
    while (const BlockId header = function_.blocks[block].loopHeader) {
      const BlockId before = function_.blocks[header].dominator;
      if (homes_[base] >= header || !takesCodeAtEnd(before) ||
          function_.blocks[before].frequency >= function_.blocks[block].frequency) {
        break;
      }
      block = before;
    }
    return block;
  }

  void shareCluster(std::span<FarAccess> cluster, int32_t anchor) {
    std::ranges::sort(cluster, {}, &FarAccess::place);
    const FarAccess& first = cluster.front();
    BlockId block = first.block;
    float runs = 0;
    for (const FarAccess& access : cluster) {
      block = function_.commonDominator(block, access.block);
      runs += function_.blocks[access.block].frequency;
    }
    block = outsideLoops(block, first.base);
    const MachineBlock& home = function_.blocks[block];
    if (block != first.block && home.frequency <= runs && takesCodeAtEnd(block))
      return addSum(cluster, anchor, home.code.first + home.code.count - 1);
    if (block == first.block && cluster.size() > 1) return addSum(cluster, anchor, first.place);
    for (size_t start = 0, end = 0; start < cluster.size(); start = end) {
      while (end < cluster.size() && cluster[end].block == cluster[start].block) ++end;
      if (end - start > 1)
        addSum(cluster.subspan(start, end - start), anchor, cluster[start].place);
    }
  }

  void addSum(std::span<const FarAccess> served, int32_t anchor, uint32_t before) {
    const uint8_t bytes = function_.registerFile->wordBytes;
    const VirtualId sum = function_.virtuals.add({RegisterClass::General, bytes});
    MachineInstruction addition{{.opcode = rules_.addition, .width = bytes, .immediate = anchor}};
    addition.firstOperand = static_cast<uint32_t>(function_.operandPool.size());
    addition.operandCount = 2;
    function_.operandPool.emplace_back(sum, Register(), Role::Def);
    function_.operandPool.emplace_back(served.front().base, Register(), Role::Use);
    sums_.push_back({before, joinGroup(addition, function_.instructions[before])});
    for (const FarAccess& access : served) {
      function_.operandPool[access.operand].value = sum;
      function_.instructions[access.place].offset -= anchor;
    }
  }

  void insertSums() {
    sortBy(sums_, [](const Sum& sum) { return sum.before; });
    Vector<MachineInstruction> code;
    code.reserve(function_.instructions.size() + sums_.size());
    auto sum = sums_.begin();
    for (MachineBlock& block : function_.blocks) {
      const auto first = static_cast<uint32_t>(code.size());
      for (uint32_t i = block.code.first; i < block.code.first + block.code.count; ++i) {
        for (; sum != sums_.end() && sum->before == i; ++sum) code.push_back(sum->instruction);
        code.push_back(function_.instructions[i]);
      }
      block.code = {first, static_cast<uint32_t>(code.size() - first)};
    }
    function_.instructions = std::move(code);
  }

  MachineFunction& function_;
  const OffsetRules& rules_;
  IdVector<VirtualId, BlockId> homes_;  ///< Where each is defined.
  Vector<FarAccess> accesses_;
  Vector<Sum> sums_;
};

}  // namespace

void shareFarOffsets(MachineFunction& function, const OffsetRules& rules) {
  // A collector would not know that the sum points into an object.
  if (!function.source->module->usesReferences) OffsetSharer(function, rules).run();
}

}  // namespace tenon
