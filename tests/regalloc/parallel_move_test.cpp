// Sequences every parallel move among a few registers and slots, and runs the result on names.
#include "tenon/regalloc/parallel_move.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace tenon {
namespace {

/// How many registers and slots of one class take part.
struct PlaceCounts {
  RegisterClass registerClass;
  unsigned registers;
  unsigned slots;
};

enum class Scratch : uint8_t {
  None,  ///< Every register is live, either before the moves or after them.
  Free,  ///< A register that no move names is dead, and each class has one such at least.
};

class EveryParallelMove {
 public:
  EveryParallelMove(std::initializer_list<PlaceCounts> classes, Scratch scratch)
      : scratch_(scratch) {
    function_.registerFile = &file_;
    for (const auto [kind, registers, slots] : classes) {
      const auto nth = kind == RegisterClass::Float ? Register::floating : Register::general;
      for (unsigned n = 0; n < registers; ++n) addPlace({nth(n)}, kind);
      for (unsigned n = 0; n < slots; ++n) {
        addPlace({{}, function_.slots.add({Slot::Kind::Spill, kWidest, kWidest})}, kind);
      }
      file_.allocatable |= RegisterSet::range(nth(0), nth(registers - (scratch == Scratch::None)));
    }
    allocation_.borrowable = file_.allocatable;
    if (scratch == Scratch::Free) return;
    for (const Register reg : file_.allocatable) {
      const Position live = reg.number() % 2 == 0 ? kBefore : kAfter;
      allocation_.occupancy.toggle(reg, {live, live + 1});
    }
  }

  /// Gives the first parallel move that goes wrong, or an empty string.
  std::string firstFailure() { return tryFrom(0) ? "" : describeMoves(); }

  unsigned tried = 0;
  unsigned slotAccesses = 0;

 private:
  static constexpr Position kBefore = 1;
  static constexpr Position kAfter = 2;
  static constexpr uint8_t kWordBytes = 8;
  static constexpr uint8_t kWidest = 16;
  /// Room for the slots that the sequencer adds.
  static constexpr size_t kCells = kRegisterCount + 16;

  struct Place {
    Storage storage;
    RegisterClass registerClass;
    VirtualId value;     ///< What it holds at first.
    VirtualId constant;  ///< What it gets if its source is a constant.
  };

  static size_t cellOf(Storage place) {
    return place.reg ? place.reg.index : kRegisterCount + place.slot.index;
  }

  /// Floats differ in width, so that a copy of too few bytes shows. A constant's bits are its id.
  void addPlace(Storage storage, RegisterClass kind) {
    const bool isWide = kind == RegisterClass::Float && places_.size() % 2 == 0;
    Virtual value{kind, isWide ? kWidest : kWordBytes};
    const VirtualId id = function_.virtuals.add(value);
    value.isConstant = true;
    value.bits = id.index + 1;
    places_.push_back({storage, kind, id, function_.virtuals.add(value)});
    initial_[cellOf(storage)] = id;
  }

  /// Each place from `next` on gets no move, a constant, or any place of its class, even itself.
  bool tryFrom(size_t next) {
    if (next == places_.size()) return sequenceIsRight();
    const Place& to = places_[next];
    const auto tryWith = [&](Storage from, VirtualId value) {
      moves_.push_back({from, to.storage, value});
      if (!tryFrom(next + 1)) return false;
      moves_.pop_back();
      return true;
    };
    if (!tryFrom(next + 1) || !tryWith({}, to.constant)) return false;
    for (const Place& from : places_) {
      if (from.registerClass == to.registerClass && !tryWith(from.storage, from.value))
        return false;
    }
    return true;
  }

  bool sequenceIsRight() {
    ++tried;
    code_.clear();
    sequencer_.emit(moves_, kBefore, kAfter, code_);
    auto expected = cells_ = initial_;
    for (const MachineInstruction& instruction : code_) execute(instruction);

    RegisterSet dead = scratch_ == Scratch::Free ? file_.allocatable : RegisterSet();
    for (const Move& move : moves_) {
      expected[cellOf(move.to)] = move.value;
      dead = dead - RegisterSet::of({move.from.reg, move.to.reg});
    }
    for (const Place& place : places_) {
      if (place.storage.reg && dead.contains(place.storage.reg)) continue;
      if (cells_[cellOf(place.storage)] != expected[cellOf(place.storage)]) return false;
    }
    return true;
  }

  void execute(const MachineInstruction& instruction) {
    const Register reg = instruction.registers[0];
    const auto carried = [&](VirtualId value) {
      const bool fits = value && file_.allocatable.contains(reg) &&
                        function_.virtuals[value].bytes <= instruction.width &&
                        function_.virtuals[value].registerClass == reg.registerClass();
      return fits ? value : VirtualId();
    };
    const auto slot = [&]() -> VirtualId& {
      ++slotAccesses;
      return cells_.at(cellOf({{}, instruction.symbolic.slot()}));
    };
    VirtualId& held = cells_.at(reg.index);
    switch (instruction.opcode) {
      case generic::kMove: held = carried(cells_.at(instruction.registers[1].index)); break;
      case generic::kMaterialize: held = carried(VirtualId(instruction.immediate)); break;
      case generic::kLoadSlot: held = carried(slot()); break;
      case generic::kStoreSlot: slot() = carried(held); break;
      case generic::kExchange: std::swap(held, cells_.at(instruction.registers[1].index)); break;
      default: FAIL() << "an instruction that is not a move";
    }
  }

  std::string describeMoves() const {
    const auto name = [](Storage place) -> std::string {
      if (place.isConstant()) return "constant";
      if (place.slot) return "slot" + std::to_string(place.slot.index);
      return (place.reg.isFloat() ? "f" : "r") + std::to_string(place.reg.number());
    };
    std::string text = "moves:";
    for (const Move& move : moves_) text += " " + name(move.to) + "=" + name(move.from);
    return text;
  }

  Scratch scratch_;
  RegisterFile file_{.wordBytes = kWordBytes};
  MachineFunction function_;
  Allocation allocation_{.occupancy = Occupancy(kAfter + 1)};
  /// One for all the moves, as in a function, so that state left over from one spoils the next.
  MoveSequencer sequencer_{function_, allocation_};
  std::vector<Place> places_;
  std::vector<Move> moves_;
  Vector<MachineInstruction> code_;
  std::array<VirtualId, kCells> initial_;
  std::array<VirtualId, kCells> cells_;
};

class ParallelMoves : public testing::TestWithParam<Scratch> {
 protected:
  /// A place among n of its class has n + 2 choices, and `count` is the product of those.
  static void expectAllRight(std::initializer_list<PlaceCounts> classes, unsigned count) {
    EveryParallelMove all(classes, GetParam());
    ASSERT_EQ(all.firstFailure(), "");
    EXPECT_EQ(all.tried, count);
  }
};

TEST_P(ParallelMoves, AreRightAmongThreeRegistersAndTwoSlots) {
  expectAllRight({{RegisterClass::General, 3, 2}}, 7 * 7 * 7 * 7 * 7);
}

TEST_P(ParallelMoves, AreRightAmongTwoFloatRegistersAndThreeSlots) {
  expectAllRight({{RegisterClass::Float, 2, 3}}, 7 * 7 * 7 * 7 * 7);
}

TEST_P(ParallelMoves, AreRightInBothClassesAtOnce) {
  expectAllRight({{RegisterClass::General, 1, 2}, {RegisterClass::Float, 2, 1}},
                 5 * 5 * 5 * 5 * 5 * 5);
}

TEST_P(ParallelMoves, AmongGeneralRegistersNeverUseMemory) {
  EveryParallelMove all({{RegisterClass::General, 4, 0}}, GetParam());
  ASSERT_EQ(all.firstFailure(), "");
  EXPECT_EQ(all.slotAccesses, 0);
}

TEST_P(ParallelMoves, AmongFloatRegistersUseMemoryOnlyForWantOfAFreeOne) {
  EveryParallelMove all({{RegisterClass::Float, 4, 0}}, GetParam());
  ASSERT_EQ(all.firstFailure(), "");
  EXPECT_EQ(all.slotAccesses == 0, GetParam() == Scratch::Free);
}

INSTANTIATE_TEST_SUITE_P(Every, ParallelMoves, testing::Values(Scratch::None, Scratch::Free),
                         [](const auto& each) {
                           return each.param == Scratch::Free ? "WithScratch" : "WithoutScratch";
                         });

}  // namespace
}  // namespace tenon
