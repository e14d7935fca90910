#include "tenon/targets/emit/runs.h"

#include <utility>

#include "tenon/targets/emit/encoding.h"

namespace tenon {
namespace {

using Flow = Behaviour::Flow;

bool goesToLabel(Flow flow) { return flow == Flow::Branch || flow == Flow::Jump; }

}  // namespace

Runs::Runs(const CodeList& code, const Target& target) {
  measure(code, target);
  cut(code, target.counters()->longestNopBytes());
  connect();
}

void Runs::measure(const CodeList& code, const Target& target) {
  const Counters& counters = *target.counters();
  std::array<uint8_t, Encoding::kMaxBytes> bytes;
  std::vector<CodeRelocation> relocations;
  offsets_.push_back(0);
  for (const Operation& operation : code.operations) {
    uint32_t offset = offsets_.back();
    if (operation.symbolic.isAssembly()) {
      behaviours_.push_back({.instructions = 0, .writesFlags = true});
    } else if (!isGeneric(operation.opcode)) {
      Encoding encoding(bytes.data(), bytes.data(), relocations);
      target.encode(operation, encoding);
      offset += encoding.size();
      behaviours_.push_back(counters.describe(code.operations, behaviours_.size()));
    } else {
      // An unwind rule must stay with the instruction that it follows.
      const bool isLabel = operation.opcode == generic::kLabel;
      if (isLabel && operation.immediate > 1) offset = alignUp(offset, operation.immediate);
      behaviours_.push_back(
          {.seam = isLabel ? Behaviour::Seam::Open : Behaviour::Seam::Closed, .instructions = 0});
    }
    offsets_.push_back(offset);
  }
}

void Runs::cut(const CodeList& code, unsigned longestNopBytes) {
  const auto& operations = code.operations;
  const IdVector<LabelId, Flag> isIndirectTarget = code.indirectTargets();
  IdVector<LabelId, Flag> isTarget = isIndirectTarget;
  for (uint32_t i = 0; i < operations.size(); ++i) {
    if (!goesToLabel(behaviours_[i].flow)) continue;
    if (!operations[i].symbolic.isLabel()) {
      throw code.function->source->internalError("cannot count a branch to a symbol");
    }
    isTarget[operations[i].symbolic.label()] = true;
  }

  IdVector<LabelId, RunId> runAt(code.labelCount);
  runs_.add();
  for (uint32_t i = 0; i < operations.size(); ++i) {
    Run& run = runs_.back();
    run.end = i + 1;
    const Behaviour& behaviour = behaviours_[i];
    if (operations[i].opcode == generic::kLabel) {
      const LabelId label = operations[i].symbolic.label();
      const auto& blocks = code.function->blocks;
      const float frequency =
          label.index < blocks.size() ? blocks[BlockId(label.index)].frequency : run.frequency;
      run.instructions += (offsets_[i + 1] - offsets_[i] + longestNopBytes - 1) / longestNopBytes;
      if (!isTarget[label]) {
        run.frequency = frequency;
        continue;
      }
      run.end = i;
      runAt[label] = runs_.add({.first = i + 1,
                                .end = i + 1,
                                .frequency = frequency,
                                .isIndirectTarget = isIndirectTarget[label] != 0});
    } else if (behaviour.instructions != 0) {
      run.instructions += behaviour.instructions;
      // With no label and nothing to fall in from, it is an entry in a table of jumps.
      if (std::exchange(run.isUnreachable, false)) run.isIndirectTarget = true;
      if (behaviour.flow == Flow::Next) continue;
      run.flow = behaviour.flow;
      run.fallsThrough =
          run.flow == Flow::Branch || run.flow == Flow::Call || behaviour.isConditional;
      runs_.add({.first = i + 1,
                 .end = i + 1,
                 .frequency = run.frequency,
                 .isUnreachable = !run.fallsThrough});
    }
  }
  runs_.back().fallsThrough = false;
  for (const CallFacts& call : code.function->calls) {
    if (call.landingPad) runs_[runAt[call.landingPad]].isLandingPad = true;
  }
  for (Run& run : runs_) {
    if (run.isUnreachable) run.fallsThrough = false;
    if (goesToLabel(run.flow)) run.target = runAt[operations[run.last()].symbolic.label()];
  }
}

void Runs::connect() {
  const RunId hub(runs_.size());
  auto& [successors, predecessors] = neighbours_;
  successors.resize(runs_.size() + 1);
  predecessors.resize(runs_.size() + 1);
  for (const RunId id : ids()) {
    const Run& run = runs_[id];
    if (run.fallsThrough && run.flow != Flow::Call) successors[id].emplace_back(id.index + 1);
    if (run.target) successors[id].push_back(run.target);
    if (run.flow == Flow::IndirectJump) successors[id].push_back(hub);
    if (run.isIndirectTarget && !run.isLandingPad) successors[hub].push_back(id);
  }
  for (const RunId from : successors.ids()) {
    for (const RunId to : successors[from]) predecessors[to].push_back(from);
  }
}

std::vector<RunId> Runs::afterCalls() const {
  std::vector<RunId> found;
  for (const RunId id : ids()) {
    if (runs_[id].flow == Flow::Call) found.emplace_back(id.index + 1);
  }
  return found;
}

IdVector<RunId, RunId> Runs::nearest(std::span<const RunId> seeds, Direction direction) const {
  const auto& neighbours = neighbours_[static_cast<size_t>(direction)];
  IdVector<RunId, RunId> seedOf(neighbours.size());
  std::vector<RunId> queue(seeds.begin(), seeds.end());
  for (const RunId seed : seeds) seedOf[seed] = seed;
  for (size_t next = 0; next < queue.size(); ++next) {
    const RunId from = queue[next];
    for (const RunId to : neighbours[from]) {
      if (seedOf[to]) continue;
      seedOf[to] = seedOf[from];
      queue.push_back(to);
    }
  }
  return seedOf;
}

}  // namespace tenon
