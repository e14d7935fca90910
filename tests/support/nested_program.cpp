// Every function takes a number and a function value, and perhaps more numbers. A shared store of
// fuel ends the recursion. No variable is read before it is assigned.
#include "tenon/tests/support/nested_program.h"

#include <fmt/core.h>

#include <array>
#include <random>
#include <vector>

#include "tenon/ir/interpreter/interpreter.h"

namespace tenon::test {
namespace {

class NestWriter {
 public:
  NestWriter(uint32_t seed, bool escapes) : random_(seed), escapes_(escapes) {}

  /// Gives the name of the outermost function.
  std::string writeNest() {
    const Routine root = declare(false);
    writeFunction(root, 0);
    return root.name;
  }

  std::string text;

 private:
  enum class Kind : uint8_t { Number, Array, FunctionValue };
  struct Name {
    std::string name;
    Kind kind;
    std::string type;
    unsigned depth;
    bool isAssignable;
  };
  struct Routine {
    std::string name;
    unsigned extras;  ///< Only one with none can be a value.
  };

  unsigned below(size_t bound) { return random_() % bound; }
  bool oneIn(unsigned odds) { return below(odds) == 0; }
  std::string fresh(std::string_view prefix) { return fmt::format("{}{}", prefix, ++serial_); }
  template <class... Arguments>
  void line(const char* format, const Arguments&... arguments) {
    text += fmt::format(fmt::runtime(format), arguments...) + '\n';
  }
  template <class... Arguments>
  std::string compute(std::string_view type, const char* format, const Arguments&... arguments) {
    std::string name = fresh("%t");
    line("{}: {} = {}", name, type, fmt::format(fmt::runtime(format), arguments...));
    return name;
  }

  Routine declare(bool mayHaveExtras) {
    return {fresh("@f"), mayHaveExtras && oneIn(3) ? 1 + below(7) : 0};
  }

  const Name* pick(Kind kind, bool toAssign = false) {
    for (unsigned tries = 0; tries < 8; ++tries) {
      const Name& name = names_[below(names_.size())];
      const bool isUpward = kind == Kind::FunctionValue && name.depth != depth_;
      if (name.kind == kind && (!toAssign || (name.isAssignable && (escapes_ || !isUpward)))) {
        return &name;
      }
    }
    return nullptr;
  }

  std::string element(const Name& array) {
    if (oneIn(2)) return fmt::format("{} + {}", array.name, 4 * below(4));
    const std::string offset = compute("ptr", "zext {}", compute("i32", "and {}, 12", number()));
    return compute("ptr", "add {}, {}", array.name, offset);
  }

  std::string number() {
    if (const Name* array = oneIn(6) ? pick(Kind::Array) : nullptr) {
      return compute("i32", "load {}", element(*array));
    }
    const Name* name = pick(Kind::Number);
    if (name == nullptr) return compute("i32", "{}", below(100));
    const char* conversion = name->type == "f64" ? "fptosi" : name->type == "i8" ? "sext" : "trunc";
    return compute("i32", "{} {}", conversion, name->name);
  }

  std::string mixture() {
    const std::string scaled = compute("i32", "mul {}, {}", number(), 3 + 2 * below(20));
    return compute("i32", "{} {}, {}", oneIn(2) ? "add" : "xor", scaled, number());
  }

  std::string functionValue() {
    if (const Name* name = oneIn(2) ? pick(Kind::FunctionValue) : nullptr) return name->name;
    if (escapes_ && oneIn(3)) return compute("ptr", "load @kept + {} * sizeof(ptr)", below(4));
    const Routine& routine = routines_[below(routines_.size())];
    return compute("ptr", "closure {}", routine.extras == 0 ? routine.name : "@last");
  }

  std::string call() {
    std::string arguments = mixture();
    arguments += ", " + functionValue();
    if (oneIn(3)) return compute("i32", "call closure {}({})", functionValue(), arguments);
    // The latest functions are the innermost.
    const size_t reach = oneIn(3) ? routines_.size() : std::min<size_t>(routines_.size(), 3);
    const Routine routine = routines_[routines_.size() - 1 - below(reach)];
    for (unsigned i = 0; i < routine.extras; ++i) arguments += ", " + number();
    return compute("i32", "call {}({})", routine.name, arguments);
  }

  void assign(const Name& name, const std::string& value) {
    if (name.depth != depth_) line("outer {}", name.name);
    const char* conversion = name.kind != Kind::Number ? ""
                             : name.type == "f64"      ? "sitofp"
                             : name.type == "i8"       ? "trunc"
                                                       : "sext";
    line("{}: {} = {} {}", name.name, name.type, conversion, value);
  }

  void absorb(const std::string& value) {
    const std::string scaled = compute("i32", "mul {}, 31", compute("i32", "load @sum"));
    line("store @sum, {}", compute("i32", "add {}, {}", scaled, value));
  }

  void statements(unsigned count, unsigned budget, bool mayCall) {
    while (count-- > 0) statement(budget, mayCall);
  }

  void statement(unsigned budget, bool mayCall) {
    const unsigned choice = below(budget > 0 ? 10 : 8);
    if (choice < 3 && mayCall) return absorb(call());
    if (choice < 5) {
      if (const Name* name = pick(Kind::Number, true)) assign(*name, mixture());
    } else if (choice == 5) {
      if (const Name* array = pick(Kind::Array)) line("store {}, {}", element(*array), mixture());
    } else if (choice == 6) {
      if (const Name* name = pick(Kind::FunctionValue, true)) assign(*name, functionValue());
      if (escapes_ && oneIn(2))
        line("store @kept + {} * sizeof(ptr), {}", below(4), functionValue());
    } else if (choice == 7) {
      absorb(mixture());
    } else {
      choice == 8 ? conditional(budget - 1, mayCall) : loop(budget - 1, mayCall && oneIn(2));
    }
  }

  void conditional(unsigned budget, bool mayCall) {
    const std::string label = fresh("b");
    line("branch {0}, {1}.then, {1}.end\n{1}.then:", compute("i1", "trunc {}", mixture()), label);
    statements(1 + below(3), budget, mayCall);
    line("{}.end:", label);
  }

  void loop(unsigned budget, bool mayCall) {
    const std::string label = fresh("b");
    line("%{0}: i32 = {1}\n{0}:", label, 1 + below(3));
    statements(1 + below(4), budget, mayCall);
    line("%{0} = sub %{0}, 1", label);
    line("branch {0}, {1}, {1}.end\n{1}.end:", compute("i1", "cmp ne %{}, 0", label), label);
  }

  void addVariable() {
    constexpr std::array kTypes{"i32", "i32", "i32", "i64", "i8", "f64"};
    Name name{fresh("%v"), Kind::Number, kTypes[below(kTypes.size())], depth_, oneIn(2)};
    if (oneIn(7)) {
      name.kind = Kind::Array;
      line("{0} = local [4 x i32]\nmemset {0}, {1}, 16", name.name, below(100));
    } else if (oneIn(6)) {
      name.kind = Kind::FunctionValue;
      name.type = "ptr";
      assign(name, functionValue());
    } else if (name.type == "i32" && oneIn(4)) {
      line("{}: i32 = {}", name.name, below(100));
    } else {
      assign(name, mixture());
    }
    names_.push_back(name);
  }

  void writeFunction(const Routine& routine, unsigned depth) {
    const size_t names = names_.size();
    if (depth == 0) routines_ = {routine};
    const size_t routines = routines_.size();
    depth_ = depth;
    const std::string given = fresh("%g");
    names_.push_back({given, Kind::FunctionValue, "ptr", depth, false});
    std::string numbers;
    std::string header;
    for (unsigned i = 0; i <= routine.extras; ++i) {
      names_.push_back({fresh("%p"), Kind::Number, "i32", depth, oneIn(3)});
      header += fmt::format("{}{}: i32", i == 0 ? "" : ", ", names_.back().name);
      numbers += fmt::format("{}{}", i == 0 ? "" : ", ", names_.back().name);
      if (i == 0) header += fmt::format(", {}: ptr", given), numbers += ", " + given;
    }
    line("{}function {}({}) -> i32 {{", depth == 0 ? "internal " : "", routine.name, header);
    const std::string fuel = compute("i32", "sub {}, 1", compute("i32", "load @fuel"));
    line("store @fuel, {}", fuel);
    line("branch {}, out, in\nout:\nreturn 1\nin:", compute("i1", "cmp slt {}, 0", fuel));
    // Each group of functions sees the variables before it, so some are captured while others wait.
    for (unsigned groups = 1 + below(2); groups > 0; --groups) {
      for (unsigned count = below(4); count > 0; --count) addVariable();
      const size_t first = routines_.size();
      for (unsigned count = below(depth < 2 ? 3 : 2); count > 0 && depth < 5; --count) {
        routines_.push_back(declare(true));
      }
      for (size_t i = first, end = routines_.size(); i < end; ++i) {
        writeFunction(Routine(routines_[i]), depth + 1);
      }
      depth_ = depth;
      statements(1 + below(4), 2, depth == 0 || !oneIn(4));
    }
    if (oneIn(8)) {
      line("tailcall {}({})\n}}", routine.name, numbers);
    } else {
      line("return {}\n}}", mixture());
    }
    names_.resize(names);
    routines_.resize(routines);
  }

  std::mt19937 random_;
  bool escapes_;
  unsigned serial_ = 0;
  unsigned depth_ = 0;
  std::vector<Name> names_;
  std::vector<Routine> routines_;
};

}  // namespace

std::string randomNestedProgram(uint32_t seed, unsigned count, bool escapes) {
  NestWriter writer(seed, escapes);
  std::string main = "function @main() -> i32 {\n%last = closure @last\n";
  for (unsigned i = 0; i < 4 && escapes; ++i) {
    main += fmt::format("store @kept + {} * sizeof(ptr), %last\n", i);
  }
  for (unsigned i = 0; i < count; ++i) {
    const std::string root = writer.writeNest();
    for (unsigned round = 0; round < 4; ++round) {
      main += fmt::format("store @fuel, i32 40\n%r = call {}({}, %last)\n", root, i + round);
    }
    main += "%sum: i32 = load @sum\ncall @printf(@format, %sum, %r)\n";
  }
  return R"(declare @printf(ptr, ...) -> i32
private constant @format = "%d %d\n\0"
internal data @sum = i32 0
internal data @fuel = i32 0
internal data @kept = zero [4 x ptr]
internal function @last(%n: i32, %g: ptr) -> i32 { return %n }
)" + writer.text +
         main + "return 0\n}\n";
}

std::string interpretedOutput(Module& module) {
  using Values = Interpreter::Values;
  std::string output;
  const auto libc = [&](Interpreter& interpreter, std::string_view name, const Values& arguments) {
    AddressSpace& memory = interpreter.memory();
    if (name == "memalign") {
      const uint64_t address = memory.allocate(arguments[1].low(), arguments[0].low(), 0xA5);
      return Values{WideInt(module.pointerType.bits(), address)};
    }
    if (name != "printf") throw Error(fmt::format("'{}' is not defined", name));
    std::string text = memory.stringAt(arguments[0].low());
    for (const WideInt& argument : std::span(arguments).subspan(1)) {
      text.replace(text.find("%d"), 2, std::to_string(static_cast<int32_t>(argument.low())));
    }
    output += text;
    return Values{WideInt(32)};
  };
  Interpreter(module, {.external = libc}).run("main");
  return output;
}

}  // namespace tenon::test
