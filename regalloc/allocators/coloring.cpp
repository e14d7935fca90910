// Iterated register coalescing (George and Appel 1996): simplify, coalesce, freeze and choose
// spills until the graph is empty, then colour in reverse. What finds no colour is spilled
// everywhere, and all starts again.
//
// Registers are not nodes. A node has a set of allowed colours instead, which loses a register
// where the paper adds an edge to a precoloured node. So a node is significant if it has at least
// as many neighbours as colours. The moves are the tied operands, the fixed operands, and the phi
// copies that are left between webs.
#include <algorithm>
#include <limits>
#include <queue>
#include <utility>

#include "tenon/regalloc/allocators/allocators.h"
#include "tenon/regalloc/allocators/interference.h"

namespace tenon {
namespace {

/// Later rounds spill next to nothing, so AllocationProblem::solve() is left to do that.
constexpr unsigned kMostRounds = 8;

class Coloring {
 public:
  explicit Coloring(AllocationProblem& problem)
      : problem_(problem), members_(problem.waiting()), graph_(problem), nodes_(problem.size()) {
    for (const LifetimeId id : members_) {
      nodes_[id] = {.state = State::InGraph,
                    .alias = id,
                    .allowed = problem[id].allowed,
                    .degree = static_cast<uint32_t>(graph_.neighboursOf(id).size()),
                    .cost = problem[id].cost,
                    .isTemporary = problem[id].isTemporary};
    }
    findMoves();
    for (const LifetimeId id : members_) classify(id);
  }

  /// Assigns what it can. Gives the lifetimes that must be spilled.
  std::vector<LifetimeId> run() {
    while (simplify() || coalesce() || freeze() || chooseSpill()) {
    }
    return assignColors();
  }

 private:
  enum class State : uint8_t { Absent, InGraph, Removed, Merged, Precolored };
  struct Node {
    State state = State::Absent;
    LifetimeId alias;  ///< What it was merged into, or itself.
    RegisterSet allowed;
    uint32_t degree = 0;
    float cost = 0;
    bool isTemporary = false;  ///< All that it stands for are.
    bool isSpillCandidate = false;
    uint32_t openMoves = 0;
    Register color;
    std::vector<uint32_t> moves;
    std::vector<uint32_t> deferredMoves;  ///< Since it last enabled them.
  };
  struct Copy {
    enum class Status : uint8_t { Ready, Deferred, Closed };
    LifetimeId id;
    Wish wish;
    Status status = Status::Ready;
  };
  template <class T>
  using LeastFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

  void findMoves() {
    for (const LifetimeId id : members_) {
      for (const Wish& wish : problem_.wishesOf(id)) {
        if (!wish.other || id < wish.other) moves_.push_back({id, wish});
      }
    }
    std::ranges::stable_sort(moves_, std::greater(),
                             [](const Copy& move) { return move.wish.frequency; });
    for (uint32_t number = 0; number < moves_.size(); ++number) {
      ready_.push(number);
      forEachEnd(number, [&](LifetimeId end) {
        nodes_[end].moves.push_back(number);
        ++nodes_[end].openMoves;
      });
    }
  }

  LifetimeId find(LifetimeId id) {
    while (nodes_[id].alias != id) id = nodes_[id].alias = nodes_[nodes_[id].alias].alias;
    return id;
  }
  template <class Visit>
  void forEachEnd(uint32_t move, Visit visit) {
    visit(find(moves_[move].id));
    if (const LifetimeId other = moves_[move].wish.other) visit(find(other));
  }
  bool isInGraph(LifetimeId id) const { return nodes_[id].state == State::InGraph; }
  bool isSignificant(LifetimeId id) const { return nodes_[id].degree >= nodes_[id].allowed.size(); }
  float spillPriority(LifetimeId id) const {
    const Node& node = nodes_[id];
    return node.isTemporary ? std::numeric_limits<float>::infinity()
                            : node.cost / static_cast<float>(node.degree + 1);
  }

  /// Puts a node on the list that suits it now. Entries that this makes stale are skipped later.
  void classify(LifetimeId id) {
    if (!isInGraph(id)) return;
    if (!isSignificant(id)) {
      (nodes_[id].openMoves == 0 ? simplifiable_ : freezable_).push_back(id);
    } else if (!std::exchange(nodes_[id].isSpillCandidate, true)) {
      spillable_.emplace(spillPriority(id), id);
    }
  }

  void closeMove(uint32_t move) {
    if (std::exchange(moves_[move].status, Copy::Status::Closed) == Copy::Status::Closed) return;
    forEachEnd(move, [&](LifetimeId end) {
      if (--nodes_[end].openMoves == 0) classify(end);
    });
  }

  void enableMoves(LifetimeId id) {
    for (const uint32_t move : nodes_[id].deferredMoves) {
      if (moves_[move].status != Copy::Status::Deferred) continue;
      moves_[move].status = Copy::Status::Ready;
      ready_.push(move);
    }
    nodes_[id].deferredMoves.clear();
  }

  void loseNeighbour(LifetimeId id) {
    const bool wasSignificant = isSignificant(id);
    --nodes_[id].degree;
    if (!wasSignificant || isSignificant(id)) return;
    enableMoves(id);
    for (const LifetimeId neighbour : graph_.neighboursOf(id)) enableMoves(neighbour);
    classify(id);
  }

  void remove(LifetimeId id) {
    nodes_[id].state = State::Removed;
    removed_.push_back(id);
    for (const uint32_t move : nodes_[id].moves) closeMove(move);
    for (const LifetimeId neighbour : graph_.neighboursOf(id)) {
      if (isInGraph(neighbour)) loseNeighbour(neighbour);
    }
  }

  bool removeOneOf(std::vector<LifetimeId>& list) {
    if (list.empty()) return false;
    const LifetimeId id = list.back();
    list.pop_back();
    if (isInGraph(id) && !isSignificant(id)) remove(id);
    return true;
  }
  bool simplify() { return removeOneOf(simplifiable_); }
  /// Removing a node gives up its moves.
  bool freeze() { return removeOneOf(freezable_); }

  /// Optimistically, as Briggs does: the node may yet find a colour.
  bool chooseSpill() {
    if (spillable_.empty()) return false;
    const auto [priority, id] = spillable_.top();
    spillable_.pop();
    if (!isInGraph(id)) return true;
    if (spillPriority(id) > priority) {
      spillable_.emplace(spillPriority(id), id);
    } else {
      remove(id);
    }
    return true;
  }

  bool coalesce() {
    if (ready_.empty()) return false;
    const uint32_t number = ready_.top();
    ready_.pop();
    Copy& move = moves_[number];
    if (move.status != Copy::Status::Ready) return true;
    LifetimeId one = find(move.id);
    LifetimeId other = move.wish.other ? find(move.wish.other) : LifetimeId();
    if (other && !isInGraph(one)) std::swap(one, other);
    const bool isSettled =
        !isInGraph(one) || one == other ||
        (other && isInGraph(other)
             ? tryToMerge(one, other)
             : tryToPrecolor(one, other ? nodes_[other].color : move.wish.fixed));
    if (isSettled) {
      closeMove(number);
    } else {
      move.status = Copy::Status::Deferred;
      forEachEnd(number, [&](LifetimeId end) { nodes_[end].deferredMoves.push_back(number); });
    }
    return true;
  }

  /// By George's test. False if it is not safe yet; true if it is done, or never can be.
  bool tryToPrecolor(LifetimeId id, Register color) {
    if (!nodes_[id].allowed.contains(color)) return true;
    const auto mightMissIt = [&](LifetimeId neighbour) {
      return isInGraph(neighbour) && isSignificant(neighbour) &&
             nodes_[neighbour].allowed.contains(color);
    };
    if (std::ranges::any_of(graph_.neighboursOf(id), mightMissIt)) return false;
    nodes_[id].state = State::Precolored;
    nodes_[id].color = color;
    enableMoves(id);
    for (const LifetimeId neighbour : graph_.neighboursOf(id)) {
      nodes_[neighbour].allowed.remove(color);
      if (isInGraph(neighbour)) loseNeighbour(neighbour);
    }
    return true;
  }

  /// The merged node would have fewer significant neighbours than colours.
  bool passesBriggs(LifetimeId a, LifetimeId b, RegisterSet common) const {
    unsigned significant = 0;
    for (const LifetimeId id : {a, b}) {
      for (const LifetimeId neighbour : graph_.neighboursOf(id)) {
        if (!isInGraph(neighbour) || !isSignificant(neighbour)) continue;
        if ((id == a || !graph_.joins(neighbour, a)) && ++significant == common.size())
          return false;
      }
    }
    return true;
  }

  /// `kept` would lose no colour, and gain no significant neighbour.
  bool passesGeorge(LifetimeId kept, LifetimeId merged, RegisterSet common) const {
    return common == nodes_[kept].allowed &&
           std::ranges::all_of(graph_.neighboursOf(merged), [&](LifetimeId neighbour) {
             return !isInGraph(neighbour) || !isSignificant(neighbour) ||
                    graph_.joins(neighbour, kept);
           });
  }

  /// Answers as tryToPrecolor() does.
  bool tryToMerge(LifetimeId kept, LifetimeId merged) {
    const RegisterSet common = nodes_[kept].allowed & nodes_[merged].allowed;
    if (common.empty() || graph_.joins(kept, merged)) return true;
    if (graph_.neighboursOf(kept).size() < graph_.neighboursOf(merged).size())
      std::swap(kept, merged);
    if (!passesGeorge(kept, merged, common) && !passesBriggs(kept, merged, common)) return false;

    Node& into = nodes_[kept];
    Node& from = nodes_[merged];
    from.state = State::Merged;
    from.alias = kept;
    into.allowed = common;
    into.cost += from.cost;
    into.isTemporary &= from.isTemporary;
    into.openMoves += from.openMoves;
    if (into.moves.size() < from.moves.size()) std::swap(into.moves, from.moves);
    appendTo(into.moves, std::exchange(from.moves, {}));
    enableMoves(merged);
    for (const LifetimeId neighbour : graph_.neighboursOf(merged)) {
      if (!isInGraph(neighbour)) continue;
      if (graph_.join(neighbour, kept)) {
        ++into.degree;
      } else {
        loseNeighbour(neighbour);
      }
    }
    classify(kept);
    return true;
  }

  std::vector<LifetimeId> assignColors() {
    IdVector<LifetimeId, std::vector<LifetimeId>> membersOf(nodes_.size());
    for (const LifetimeId id : members_) membersOf[find(id)].push_back(id);
    for (const LifetimeId id : members_) {
      if (const Register color = nodes_[find(id)].color) problem_.assign(id, color);
    }
    std::vector<LifetimeId> uncolored;
    for (auto id = removed_.rbegin(); id != removed_.rend(); ++id) {
      RegisterSet free = nodes_[*id].allowed;
      for (const LifetimeId member : membersOf[*id]) free = free & problem_.freeFor(member);
      const Register color = problem_.bestOf(*id, free);
      for (const LifetimeId member : membersOf[*id]) {
        if (color) {
          problem_.assign(member, color);
        } else if (!problem_[member].isTemporary) {
          uncolored.push_back(member);
        }
      }
    }
    return uncolored;
  }

  AllocationProblem& problem_;
  const std::vector<LifetimeId> members_;
  InterferenceGraph graph_;
  IdVector<LifetimeId, Node> nodes_;
  std::vector<Copy> moves_;  ///< Hottest first.
  LeastFirst<uint32_t> ready_;
  std::vector<LifetimeId> simplifiable_;
  std::vector<LifetimeId> freezable_;
  LeastFirst<std::pair<float, LifetimeId>> spillable_;
  std::vector<LifetimeId> removed_;
};

}  // namespace

void allocateByColoring(AllocationProblem& problem) {
  for (const LifetimeId id : problem.waiting()) {
    if (problem[id].allowed.empty()) problem.spill(id);
  }
  limitPressure(problem);
  for (unsigned round = 1;; ++round) {
    const std::vector<LifetimeId> uncolored = Coloring(problem).run();
    if (uncolored.empty() || round == kMostRounds) return;
    problem.startOver();
    for (const LifetimeId id : uncolored) problem.spill(id);
  }
}

}  // namespace tenon
