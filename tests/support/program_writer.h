// Writes one function of a random program.
//
// The function's state is a row of slots, each holding the SSA value that it last received. A
// statement reads some slots and replaces one. A region of control flow may replace only the slots
// that it picked, which get phis wherever its paths meet; the others stay alive across it. Slot 0
// is a running hash, so that a wrong value shows even if it is overwritten later.
#pragma once

#include <fmt/core.h>

#include <functional>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "tenon/ir/type.h"
#include "tenon/tests/support/random_program.h"

namespace tenon::test {

/// The text of an operand, which always shows its type.
struct Term {
  Type type;
  std::string text;
};

struct Callee {
  std::string name;
  std::vector<Type> parameters;
  std::vector<Type> results;
  std::vector<std::string> spellings;  ///< Of the parameters' types, with their extensions.
  uint64_t cost = 0;                   ///< A bound on the statements that one call runs.
  unsigned records = 0;                ///< Further parameters, which point to records.
  /// Then its last parameter says how often it calls itself, as its last act.
  bool isRecursive = false;
};

/// What the functions of one program share.
struct ProgramContext {
  /// The size of the global `name.memory`, and of each function's own buffer.
  static constexpr unsigned kBufferBytes = 256;

  uint64_t below(uint64_t limit) { return random() % limit; }
  bool oneIn(uint64_t odds) { return below(odds) == 0; }
  template <class List>
  auto pick(const List& list) {
    return std::data(list)[below(std::size(list))];
  }
  const char* pick(std::initializer_list<const char*> list) {
    return list.begin()[below(list.size())];
  }
  Type anyInteger();
  Type anyFloat() { return oneIn(2) ? kF32 : kF64; }
  Type anyLane(bool mayBeFloat = true);
  Type anyVector();
  Type anyType() {
    if (options.vectors && !oneIn(3)) return anyVector();
    return options.floats && oneIn(4) ? anyFloat() : anyInteger();
  }

  std::string name;
  ProgramOptions options;
  std::mt19937_64 random;
  std::vector<Callee> callees;
};

class ProgramWriter {
 public:
  explicit ProgramWriter(ProgramContext& context) : context_(context) {}

  /// Also sets the cost of `self`.
  std::string write(Callee& self, unsigned statements, bool isEntry);

 private:
  static constexpr unsigned kRecordBytes = 24;
  static constexpr unsigned kDeepestRecursion = 3;

  struct Block {
    std::string name;
    std::vector<size_t> slots;  ///< Those that have phis here.
    std::vector<Term> phis;
    std::vector<std::string> inputs;  ///< For each phi.
    std::string code;
  };

  // Values: program_values.cpp.
  template <class... Arguments>
  void emit(fmt::format_string<Arguments...> pattern, const Arguments&... arguments) {
    blocks_[current_].code +=
        "  " + fmt::vformat(pattern, fmt::make_format_args(arguments...)) + "\n";
  }
  Term fresh(Type type);
  Term define(Type type, const std::string& operation);
  Term apply(std::string_view opcode, const Term& left, const Term& right);
  Term select(const Term& condition, const Term& ifTrue, const Term& ifFalse);
  /// Gives the name of a `ptr`.
  std::string pointer(const std::string& operation);
  std::string indexBelow(unsigned limit);
  static Term number(Type type, int64_t value);
  Term constant(Type type);
  Term variable(Type type);
  Term operand(Type type);
  Term convert(const Term& value, Type to);
  Term floatToInteger(const Term& value, Type to);
  Term withoutNaN(const Term& value);
  Term condition();
  Term integerExpression(Type type);
  Term division(Type type);
  Term floatExpression(Type type);
  std::vector<Term> call(const Callee& callee, bool isTail);
  void hash(const Term& value);
  void keep(const Term& value);

  // Memory: program_memory.cpp.
  std::string address(unsigned bytes, unsigned alignment);
  /// The same as the name of a pointer.
  std::string startOf(unsigned bytes, unsigned alignment);
  void accessMemory();
  void fillMemory();
  void sweepMemory();
  /// Each gives the name of a pointer to one.
  std::string globalRecord();
  std::string anyRecord();
  void addRecords();
  void accessRecords();

  // Vectors: program_vectors.cpp.
  Term vectorConstant(Type type);
  Term convertVector(const Term& value, Type to);
  Term shuffle(const Term& first, const Term& second, unsigned lanes);
  Term mask(Type type);
  Term widened(Type type);
  Term promotedArithmetic(Type narrow, Type wide);
  Term idiom(Type type);
  Term integerVectorExpression(Type type);
  Term vectorExpression(Type type);
  void accessMasked(Type type);

  // Statements and regions: random_program.cpp.
  size_t addBlock(bool hasPhis);
  void enter(size_t block);
  /// Notes an edge from the current block, and gives the target's name.
  std::string edgeTo(size_t block);
  void writeStatements(unsigned count);
  void writeSimpleStatement();
  void shuffleSlots();
  void writeRegion(unsigned count);
  void writeChoice(unsigned count);
  void writeFlagAndTest(unsigned count);
  void writeWhileLoop(unsigned count);
  void writeLoop(unsigned count, bool isTangled);
  void writeTry(unsigned count, const std::function<void()>& writeBody);
  void writeThrow();
  /// Whether an exception may start here.
  bool mayUnwind() const { return !context_.options.exceptions || !mustCatch_ || landingPad_; }
  void dispatch(const std::vector<size_t>& targets);
  void writeEntry(const Callee& self, bool isEntry);
  void writeExit(const Callee& self);
  std::string render() const;

  ProgramContext& context_;
  std::vector<Block> blocks_;
  size_t current_ = 0;
  std::vector<Term> slots_;
  std::vector<size_t> writable_;
  std::vector<Term> cells_;  ///< Locals that hold one scalar, and their types.
  std::vector<std::string> records_;
  std::vector<std::string> privateRecords_;
  std::string selfName_;
  std::optional<size_t> landingPad_;
  bool mustCatch_ = false;  ///< No exception may leave: this is the entry, or a cleanup.
  bool hasBuffer_ = false;
  unsigned nextValue_ = 0;
  uint64_t repetitions_ = 1;  ///< A bound on how often the current block runs.
  uint64_t cost_ = 0;
};

}  // namespace tenon::test
