// The control flow of a random program, and its functions and data.
#include "tenon/tests/support/random_program.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "tenon/ir/interpreter/interpreter.h"
#include "tenon/tests/support/program_writer.h"
#include "tenon/tests/support/snippet.h"

namespace tenon::test {
namespace {

constexpr uint64_t kMostRepetitions = 40;
constexpr uint64_t kCallBudget = 1500;
constexpr unsigned kMostParameters = 20;

template <class Show>
std::string joined(size_t count, Show show) {
  std::string text;
  for (size_t i = 0; i < count; ++i) text += (i > 0 ? ", " : "") + show(i);
  return text;
}

Callee inventCallee(ProgramContext& context) {
  Callee callee{fmt::format("{}.f{}", context.name, context.callees.size())};
  const bool prefersFloats = context.options.floats && context.oneIn(4);
  for (auto count = context.below(context.oneIn(2) ? 5 : kMostParameters + 1); count > 0; --count) {
    const Type type = prefersFloats && !context.oneIn(4) ? context.anyFloat() : context.anyType();
    callee.parameters.push_back(type);
    const bool isNarrow = type == kI8 || type == kI16;
    callee.spellings.push_back(printType(type) +
                               (isNarrow ? context.pick({"", " signext", " zeroext"}) : ""));
  }
  // Sharing a list of results makes a tail call possible.
  if (!context.callees.empty() && context.oneIn(3)) {
    callee.results = context.pick(context.callees).results;
  } else {
    callee.results.resize(context.options.multipleResults && context.oneIn(3) ? context.below(5)
                                                                              : 1);
    for (Type& type : callee.results) type = context.anyType();
  }
  callee.records = context.options.memory ? context.below(3) : 0;
  callee.isRecursive = context.oneIn(5);
  return callee;
}

}  // namespace

size_t ProgramWriter::addBlock(bool hasPhis) {
  Block block{fmt::format("b{}", blocks_.size())};
  if (hasPhis) block.slots = writable_;
  for (const size_t slot : block.slots) block.phis.push_back(fresh(slots_[slot].type));
  block.inputs.resize(block.slots.size());
  blocks_.push_back(std::move(block));
  return blocks_.size() - 1;
}

void ProgramWriter::enter(size_t block) {
  current_ = block;
  for (size_t i = 0; i < blocks_[block].slots.size(); ++i) {
    slots_[blocks_[block].slots[i]] = blocks_[block].phis[i];
  }
}

std::string ProgramWriter::edgeTo(size_t block) {
  Block& target = blocks_[block];
  const std::string source = " " + blocks_[current_].name + ": ";
  for (size_t i = 0; i < target.slots.size(); ++i) {
    std::string& inputs = target.inputs[i];
    if (inputs.contains(source)) break;
    inputs += (inputs.empty() ? "" : ",") + source + slots_[target.slots[i]].text;
  }
  return target.name;
}

void ProgramWriter::writeStatements(unsigned count) {
  while (count > 0) {
    const unsigned share = count >= 3 && context_.oneIn(4) ? 1 + context_.below(count) : 1;
    share > 1 ? writeRegion(share - 1) : writeSimpleStatement();
    count -= share;
  }
}

void ProgramWriter::writeSimpleStatement() {
  cost_ += repetitions_;
  const Type type = slots_[context_.pick(writable_)].type;
  const uint64_t choice = context_.below(24);
  const bool throws = context_.options.exceptions;
  if ((choice < 3 || (throws && choice >= 19)) && !context_.callees.empty()) {
    const Callee callee = context_.pick(context_.callees);
    if (repetitions_ * callee.cost <= kCallBudget) {
      const auto writeCall = [&] {
        for (const Term& result : call(callee, false)) keep(result);
      };
      return mayUnwind() ? writeCall() : writeTry(1, writeCall);
    }
  }
  if (throws && choice == 14 && mayUnwind()) return writeThrow();
  if (context_.options.memory && choice >= 3 && choice < 8) {
    return context_.oneIn(8) ? fillMemory() : accessMemory();
  }
  if (choice == 8 || choice == 9) return shuffleSlots();
  if (choice == 10) return keep(constant(type));
  if (choice == 11) return keep(convert(context_.pick(slots_), type));
  if (choice == 12 || choice == 13) {
    const Term ifTrue = operand(type);
    const Term ifFalse = operand(type);
    return keep(select(condition(), ifTrue, ifFalse));
  }
  keep(type.isVector()  ? vectorExpression(type)
       : type.isFloat() ? floatExpression(type)
                        : integerExpression(type));
}

/// Makes no instruction, but leaves the next phis a cycle of moves.
void ProgramWriter::shuffleSlots() {
  const size_t first = context_.pick(writable_);
  for (const size_t other : writable_) {
    if (first != 0 && other != 0 && slots_[other].type == slots_[first].type &&
        !context_.oneIn(4)) {
      std::swap(slots_[first], slots_[other]);
    }
  }
}

void ProgramWriter::writeRegion(unsigned count) {
  const std::vector<size_t> outer = writable_;
  if (!context_.oneIn(3))
    std::erase_if(writable_, [&](size_t slot) { return slot != 0 && context_.oneIn(2); });
  if (context_.options.exceptions && context_.oneIn(2)) {
    writeTry(count / 3, [&] { writeStatements(count - count / 3); });
  } else if (repetitions_ < kMostRepetitions && context_.oneIn(2)) {
    context_.oneIn(4) ? writeWhileLoop(count) : writeLoop(count, context_.oneIn(3));
  } else if (context_.oneIn(4)) {
    writeFlagAndTest(count);
  } else {
    writeChoice(count);
  }
  writable_ = outer;
}

void ProgramWriter::writeChoice(unsigned count) {
  std::vector<size_t> arms(1 + context_.below(context_.oneIn(3) ? 6 : 2));
  // Any arm may run on into the next, as the cases of a C switch do.
  const bool fallsThrough = context_.oneIn(3);
  for (size_t& arm : arms) arm = addBlock(fallsThrough);
  const size_t join = addBlock(true);
  std::vector<size_t> targets = arms;
  if (arms.size() == 1 || context_.oneIn(3)) targets.push_back(join);
  dispatch(targets);

  const std::vector<Term> before = slots_;
  for (size_t i = 0; i < arms.size(); ++i) {
    slots_ = before;
    enter(arms[i]);
    writeStatements((count + i) / arms.size());
    const bool runsOn = fallsThrough && i + 1 < arms.size() && context_.oneIn(2);
    emit("jump {}", edgeTo(runsOn ? arms[i + 1] : join));
  }
  enter(join);
}

/// One choice sets a flag, mostly to a constant, and the next tests it.
void ProgramWriter::writeFlagAndTest(unsigned count) {
  const size_t flag = slots_.size();
  const auto anySetting = [&] {
    return context_.oneIn(4) ? variable(kI32) : number(kI32, context_.below(4));
  };
  const auto maybe = [&](const Term& test, const auto& writeArm) {
    const size_t arm = addBlock(false), join = addBlock(true);
    emit("branch {}, {}, {}", test.text, edgeTo(arm), edgeTo(join));
    enter(arm);
    writeArm();
    emit("jump {}", edgeTo(join));
    enter(join);
  };
  slots_.push_back(anySetting());
  writable_.push_back(flag);
  maybe(condition(), [&] {
    writeStatements(count / 2);
    slots_[flag] = anySetting();
  });
  writable_.pop_back();
  const Term setting = slots_[flag];
  slots_.pop_back();
  const auto test = [&] {
    const char* opcode = context_.pick({"cmp eq", "cmp ne", "cmp sgt", "cmp ult"});
    return apply(opcode, setting, number(kI32, context_.below(4)));
  };
  maybe(test(), [&] {
    context_.oneIn(2) ? writeStatements(count - count / 2)
                      : maybe(test(), [&] { writeStatements(count - count / 2); });
  });
}

/// It counts up, is tested at the top, and may not run at all.
void ProgramWriter::writeWhileLoop(unsigned count) {
  constexpr unsigned kMostRounds = 3;
  const Term bound = context_.oneIn(2) ? number(kI32, 1 + context_.below(kMostRounds))
                                       : apply("and", variable(kI32), number(kI32, kMostRounds));
  const size_t exit = addBlock(true), counter = slots_.size();
  slots_.push_back(number(kI32, 0));
  writable_.push_back(counter);
  const size_t top = addBlock(true), body = addBlock(false);
  writable_.pop_back();
  emit("jump {}", edgeTo(top));
  enter(top);
  const Term goesOn = apply(context_.pick({"cmp slt", "cmp ult"}), slots_[counter], bound);
  emit("branch {}, {}, {}", goesOn.text, edgeTo(body), edgeTo(exit));
  enter(body);
  repetitions_ *= kMostRounds;
  writeStatements(count);
  repetitions_ /= kMostRounds;
  slots_[counter] = apply("add", slots_[counter], number(kI32, 1));
  emit("jump {}", edgeTo(top));
  slots_.pop_back();
  enter(exit);
}

/// Each part spends one unit of fuel. A tangled loop may start at any part, and go on to any other.
void ProgramWriter::writeLoop(unsigned count, bool isTangled) {
  const unsigned rounds = 2 + context_.below(isTangled ? 6 : 4);
  const size_t exit = addBlock(true);
  const size_t fuel = slots_.size();
  const Type counter = context_.pick(std::array{kI8, kI32, kI32, kI64});
  slots_.push_back(context_.oneIn(2)
                       ? number(counter, rounds)
                       : apply("or", apply("and", variable(counter), number(counter, rounds - 1)),
                               number(counter, 1)));
  writable_.push_back(fuel);
  std::vector<size_t> parts(isTangled ? 2 + context_.below(3) : 1);
  for (size_t& part : parts) part = addBlock(true);
  writable_.pop_back();
  dispatch(parts);

  repetitions_ *= rounds;
  for (size_t i = 0; i < parts.size(); ++i) {
    enter(parts[i]);
    writeStatements((count + i) / parts.size());
    if (context_.oneIn(2)) shuffleSlots();
    if (context_.oneIn(4)) {
      const size_t rest = addBlock(false);
      dispatch({rest, exit});
      enter(rest);
    }
    const Term before = slots_[fuel];
    slots_[fuel] = apply("sub", before, number(counter, 1));
    // Testing the old value keeps it alive beside the new one, as `while (i-- > 1)` does.
    const Term goesOn = context_.oneIn(2) ? apply("cmp sgt", before, number(counter, 1))
                                          : apply("cmp ne", slots_[fuel], number(counter, 0));
    const size_t again = isTangled ? addBlock(false) : parts[0];
    emit("branch {}, {}, {}", goesOn.text, edgeTo(again), edgeTo(exit));
    if (!isTangled) break;
    enter(again);
    dispatch(context_.oneIn(2) ? parts : std::vector{parts[(i + 1) % parts.size()]});
  }
  repetitions_ /= rounds;
  slots_.pop_back();
  enter(exit);
}

/// The landing pad has `count` statements. It either catches, or cleans up and leaves the function.
void ProgramWriter::writeTry(unsigned count, const std::function<void()>& writeBody) {
  const size_t pad = addBlock(true);
  const size_t join = addBlock(true);
  const std::vector<Term> before = slots_;
  const std::optional<size_t> outer = std::exchange(landingPad_, pad);
  writeBody();
  emit("jump {}", edgeTo(join));

  slots_ = before;
  enter(pad);
  const bool catches = mustCatch_ || context_.oneIn(2);
  const std::string exception = pointer(catches ? "landingpad catch" : "landingpad cleanup");
  if (catches) {
    landingPad_ = outer;
    hash(define(kI32, "trunc " + pointer("catch " + exception)));
    writeStatements(count);
    emit("jump {}", edgeTo(join));
  } else {
    landingPad_.reset();
    mustCatch_ = true;
    writeStatements(count);
    mustCatch_ = false;
    for (const Term& value : std::vector(slots_.begin() + 1, slots_.end())) {
      if (context_.oneIn(2)) hash(value);
    }
    emit("store @{}.hash, {}", context_.name, slots_[0].text);
    emit("resume {}", exception);
    landingPad_ = outer;
  }
  slots_ = before;
  enter(join);
}

void ProgramWriter::writeThrow() {
  const std::vector<size_t> ways{addBlock(false), addBlock(false)};
  dispatch(ways);
  enter(ways[0]);
  const std::string thrown = pointer("zext " + variable(kI32).text);
  emit("throw {}{}", thrown, landingPad_ ? " unwind " + edgeTo(*landingPad_) : "");
  enter(ways[1]);
}

/// Ends the block with an edge to each of `targets`.
void ProgramWriter::dispatch(const std::vector<size_t>& targets) {
  const size_t count = targets.size();
  const auto edge = [&](size_t i) { return edgeTo(targets[i % count]); };
  const ProgramOptions& options = context_.options;
  if (count == 1) return emit("jump {}", edge(0));
  if (options.computedGoto && context_.oneIn(count == 2 ? 12 : 4)) {
    std::string address = "&" + blocks_[targets[0]].name;
    for (size_t i = 1; i < count; ++i) {
      address = pointer(
          fmt::format("select {}, &{}, {}", condition().text, blocks_[targets[i]].name, address));
    }
    return emit("goto {}, {}", address, joined(count, edge));
  }
  if (count == 2 || !options.switches) {
    const Term test = condition();
    const size_t rest = count == 2 ? targets[1] : addBlock(false);
    emit("branch {}, {}{}, {}", test.text, edge(0), context_.pick({"", "", "", " weight 50"}),
         edgeTo(rest));
    if (count == 2) return;
    enter(rest);
    return dispatch({targets.begin() + 1, targets.end()});
  }
  if (context_.oneIn(6))
    return emit("jumptable {}, {}", indexBelow(count + 2), joined(count + 2, edge));

  // The cases are `first + n * stride`: dense, sparse, or straddling zero.
  const Type type = context_.pick(std::array{kI8, kI16, kI32, kI32, kI64});
  const int64_t stride = type == kI8 || context_.oneIn(2) ? 1 : context_.pick(std::array{3, 1000});
  const int64_t first = context_.pick(std::array<int64_t, 5>{0, 1, -5, 120, INT64_MAX - 7});
  Term key = apply("mul", apply("and", variable(type), number(type, 15)), number(type, stride));
  key = apply("add", key, number(type, first));
  std::string cases;
  for (uint64_t n = 0, taken = 1; n < 16; ++n) {
    if (n >= count && context_.oneIn(3)) continue;
    const std::string value = number(type, first + n * stride).text;
    cases += fmt::format(",{}: {}", value.substr(value.find(' ')),
                         edge(n < count ? taken++ : context_.below(count)));
  }
  emit("switch {}, {}{}", key.text, edge(0), cases);
}

void ProgramWriter::writeEntry(const Callee& self, bool isEntry) {
  enter(addBlock(false));
  slots_.push_back(define(kI64, "load @" + context_.name + ".hash"));
  for (size_t i = 0; i < self.parameters.size(); ++i)
    slots_.push_back({self.parameters[i], fmt::format("%a{}", i)});
  const unsigned most = context_.options.liveValues;
  const size_t wanted =
      isEntry ? most - context_.below(most / 2 + 1) : context_.below(most / 2 + 1);
  while (slots_.size() < wanted) {
    const unsigned offset = context_.below(ProgramContext::kBufferBytes / 8) * 8;
    slots_.push_back(
        convert(define(kI64, fmt::format("load @{}.memory + {}", context_.name, offset)),
                context_.anyType()));
  }
  writable_.resize(slots_.size());
  std::iota(writable_.begin(), writable_.end(), 0);
  for (unsigned i = 0; i < self.records; ++i) records_.push_back(fmt::format("%r{}", i));
  if (!context_.options.memory || (!isEntry && context_.oneIn(2))) return;

  addRecords();
  hasBuffer_ = true;
  emit("%buffer = local {} align {}", ProgramContext::kBufferBytes,
       context_.pick({"8", "8", "16", "64"}));
  emit("memcpy %buffer, @{}.memory, {} align 8", context_.name, ProgramContext::kBufferBytes);
  for (auto count = context_.below(4); count > 0; --count) {
    const Type type = context_.anyType();
    cells_.push_back({type, pointer("local " + printType(type))});
    emit("store {}, {}", cells_.back().text, operand(type).text);
  }
}

void ProgramWriter::writeExit(const Callee& self) {
  for (size_t slot = 1; slot < slots_.size(); ++slot) hash(slots_[slot]);
  emit("store @{}.hash, {}", context_.name, slots_[0].text);
  if (self.name == context_.name) return emit("return {}", slots_[0].text);
  const auto giveBack = [&](const std::vector<Term>& results) {
    emit("return {}", joined(results.size(), [&](size_t i) { return results[i].text; }));
  };
  if (self.isRecursive) {
    const size_t deeper = addBlock(false), bottom = addBlock(false);
    emit("branch {}, {}, {}", define(kI1, "cmp ne %depth, 0").text, edgeTo(deeper), edgeTo(bottom));
    enter(deeper);
    giveBack(call(self, true));
    enter(bottom);
  }
  const auto& callees = context_.callees;
  const auto twin = std::find_if(callees.begin(), callees.end(), [&](const Callee& other) {
    return other.results == self.results;
  });
  std::vector<Term> results;
  if (twin != callees.end() && context_.oneIn(2)) {
    results = call(*twin, true);
  } else {
    for (const Type type : self.results) results.push_back(operand(type));
  }
  giveBack(results);
}

std::string ProgramWriter::render() const {
  std::string text;
  for (const Block& block : blocks_) {
    text += block.name + ":\n";
    for (size_t i = 0; i < block.phis.size(); ++i) {
      text += fmt::format("  {}: {} = phi{}\n", block.phis[i].text, printType(block.phis[i].type),
                          block.inputs[i]);
    }
    text += block.code;
  }
  return text;
}

std::string ProgramWriter::write(Callee& self, unsigned statements, bool isEntry) {
  mustCatch_ = isEntry;
  selfName_ = self.name;
  writeEntry(self, isEntry);
  if (!isEntry && context_.oneIn(3)) {
    // An early way out, which needs less of a frame than the rest.
    const std::vector<size_t> ways{addBlock(false), addBlock(false)};
    dispatch(ways);
    const std::vector<Term> before = slots_;
    enter(ways[0]);
    writeExit(self);
    slots_ = before;
    enter(ways[1]);
  }
  writeStatements(statements);
  if (context_.options.exceptions && !isEntry && !context_.oneIn(4)) writeThrow();
  // What the callees hashed, and what anyone stored, counts too.
  hash(define(kI64, "load @" + context_.name + ".hash"));
  if (isEntry && context_.options.memory) {
    for (unsigned i = 0; i < 4; ++i) hash(define(kI64, "load " + address(8, 8)));
  }
  writeExit(self);
  self.cost = (cost_ + slots_.size()) * (self.isRecursive ? kDeepestRecursion : 1);
  std::vector<std::string> parameters;
  parameters.reserve(self.spellings.size());
  for (const std::string& type : self.spellings)
    parameters.push_back(fmt::format("%a{}: {}", parameters.size(), type));
  for (unsigned i = 0; i < self.records; ++i) parameters.push_back(fmt::format("%r{}: ptr", i));
  if (self.isRecursive) parameters.emplace_back("%depth: ptr");
  return fmt::format(
      "\n{}function @{}({}) -> ({}) {{\n{}}}\n", isEntry || context_.oneIn(3) ? "" : "internal ",
      self.name, joined(parameters.size(), [&](size_t i) { return parameters[i]; }),
      joined(self.results.size(), [&](size_t i) { return printType(self.results[i]); }), render());
}

RandomProgram randomProgram(uint64_t seed, const ProgramOptions& options) {
  ProgramContext context{fmt::format("p{}", seed), options, std::mt19937_64(seed)};
  const auto word = [&](size_t) { return fmt::format("{:#x}", context.random()); };
  std::string text = fmt::format("\ninternal data @{}.hash = i64 {}\n", context.name, word(0));
  text += fmt::format("data @{}.memory = i64 {}\n", context.name,
                      joined(ProgramContext::kBufferBytes / 8, word));
  std::vector<std::string> names;
  for (auto count = options.calls ? context.below(std::min(options.size / 4, 5U) + 1) : 0;
       count > 0; --count) {
    Callee callee = inventCallee(context);
    text += ProgramWriter(context).write(callee, context.below(options.size / 4 + 1), false);
    names.push_back(callee.name);
    context.callees.push_back(std::move(callee));
  }
  Callee entry{context.name, {}, {kI64}};
  text += ProgramWriter(context).write(entry, options.size, true);
  // A function that is only called directly must not have its address taken.
  for (const std::string& name : names) {
    if (text.contains(name + ".pointer")) text += fmt::format("data @{0}.pointer = @{0}\n", name);
  }
  return {context.name, text};
}

uint64_t checksumOf(const RandomProgram& program) {
  Snippet snippet(program.text);
  return Interpreter(snippet.module).run(program.name)[0].low();
}

ProgramBatch batchOf(std::span<const RandomProgram> programs) {
  ProgramBatch batch{"declare @printf(ptr, ...) -> i32\ndeclare @fflush(ptr) -> i32\n"};
  std::string calls;
  for (const RandomProgram& program : programs) {
    batch.text += program.text +
                  fmt::format("private constant @{0}.line = \"{0} %016llx\\n\\0\"\n", program.name);
    // Flushing shows which program it was if one crashes.
    calls +=
        fmt::format("  %{0} = call @{0}()\n  call @printf(@{0}.line, %{0})\n  call @fflush(null)\n",
                    program.name);
    batch.expectedOutput += fmt::format("{} {:016x}\n", program.name, checksumOf(program));
  }
  batch.text += "\nfunction @main() -> i32 {\n" + calls + "  return 0\n}\n";
  return batch;
}

ProgramBatch randomBatch(uint64_t firstSeed, unsigned count, const ProgramOptions& options) {
  std::vector<RandomProgram> programs(count);
  for (unsigned i = 0; i < count; ++i) programs[i] = randomProgram(firstSeed + i, options);
  return batchOf(programs);
}

}  // namespace tenon::test
