// A calculator that compiles each line of its input to machine code.
//
//   fib(n) = if n < 2 then n else fib(n - 1) + fib(n - 2)
//   sqrt(fib(30)) / 2
//
// A definition is a module of its own, which stays loaded. An expression is compiled, called once
// and unloaded. Every value is a double.
#include <tenon/tenon.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <iostream>
#include <map>
#include <utility>

namespace {

using namespace tenon;
using Words = std::vector<std::string>;

/// How many arguments each function takes.
using Arities = std::map<std::string, size_t>;

class Tokens {
 public:
  explicit Tokens(std::string_view line) : rest_(line) { take(); }

  const std::string& next() const { return next_; }
  bool atName() const {
    return !next_.empty() && std::isalpha(static_cast<unsigned char>(next_[0])) != 0;
  }

  /// A token is a word, a number or one other character. At the end it is empty.
  std::string take() {
    const auto isInWord = [](unsigned char each) { return std::isalnum(each) != 0 || each == '.'; };
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r"), rest_.size()));
    const size_t length =
        std::max<size_t>(std::ranges::find_if_not(rest_, isInWord) - rest_.begin(), !rest_.empty());
    std::string token(rest_.substr(0, length));
    rest_.remove_prefix(length);
    return std::exchange(next_, std::move(token));
  }
  bool accept(std::string_view token) { return next_ == token && (take(), true); }
  void expect(const std::string& token) {
    if (!accept(token)) fail(token.empty() ? "the end of the line" : "'" + token + "'");
  }
  std::string name() {
    if (!atName()) fail("a name");
    return take();
  }
  [[noreturn]] void fail(const std::string& wanted) const {
    throw Error("expected " + wanted + (next_.empty() ? " at the end" : " before '" + next_ + "'"));
  }

 private:
  std::string_view rest_;
  std::string next_;
};

/// Parses an expression, and builds its IR as it goes.
class Translator {
 public:
  Translator(Tokens& tokens, const Arities& arities, const Words& parameters, Level& level)
      : tokens_(tokens),
        arities_(arities),
        parameters_(parameters),
        level_(level),
        builder_(level.builder()) {}

  Value expression() {
    Value sum = product();
    while (tokens_.next() == "+" || tokens_.next() == "-") {
      const Opcode opcode = tokens_.take() == "+" ? Opcode::FAdd : Opcode::FSub;
      sum = builder_.binary(opcode, sum, product());
    }
    return sum;
  }

 private:
  static constexpr unsigned kDeepest = 200;

  Value product() {
    Value result = factor();
    while (tokens_.next() == "*" || tokens_.next() == "/") {
      const Opcode opcode = tokens_.take() == "*" ? Opcode::FMul : Opcode::FDiv;
      result = builder_.binary(opcode, result, factor());
    }
    return result;
  }

  Value factor() {
    if (++depth_ > kDeepest) throw Error("the expression is nested too deeply");
    const Value value = tokens_.accept("-")    ? builder_.unary(Opcode::FNeg, factor())
                        : tokens_.accept("(")  ? parenthesized()
                        : tokens_.accept("if") ? conditional()
                        : tokens_.atName()     ? named()
                                               : number();
    --depth_;
    return value;
  }

  Value parenthesized() {
    const Value value = expression();
    tokens_.expect(")");
    return value;
  }

  /// Each arm writes one variable. Tenon makes the phi.
  Value conditional() {
    const Value left = expression();
    tokens_.expect("<");
    const Value isLess = builder_.compare(FloatCondition::Olt, left, expression());
    const VariableAccess result = level_.allocateLocal(kF64);
    const BlockId ifTrue = builder_.addBlock();
    const BlockId ifFalse = builder_.addBlock();
    const BlockId join = builder_.addBlock();
    builder_.branch(isLess, {ifTrue}, {ifFalse});
    for (const auto& [keyword, block] : {std::pair{"then", ifTrue}, {"else", ifFalse}}) {
      tokens_.expect(keyword);
      builder_.appendTo(block);
      level_.write(result, expression());
      builder_.jump(join);
    }
    builder_.appendTo(join);
    return level_.read(result);
  }

  Value named() {
    const std::string name = tokens_.name();
    if (tokens_.accept("(")) return call(name);
    const auto found = std::ranges::find(parameters_, name);
    if (found == parameters_.end()) throw Error("there is no variable '" + name + "'");
    return level_.read(level_.formals()[found - parameters_.begin()]);
  }

  Value call(const std::string& name) {
    std::vector<Value> arguments;
    for (; !tokens_.accept(")"); arguments.push_back(expression())) {
      if (!arguments.empty()) tokens_.expect(",");
    }
    const auto found = arities_.find(name);
    if (found == arities_.end() || found->second != arguments.size()) {
      throw Error("there is no function '" + name + "' of " + std::to_string(arguments.size()) +
                  " arguments");
    }
    return builder_.callRuntime(name, std::array{kF64}, arguments);
  }

  Value number() {
    const std::string& text = tokens_.next();
    double value = 0;
    const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (fault != std::errc() || end != text.data() + text.size()) tokens_.fail("a value");
    tokens_.take();
    return level_.function().constant(kF64, std::bit_cast<uint64_t>(value));
  }

  Tokens& tokens_;
  const Arities& arities_;
  const Words& parameters_;
  Level& level_;
  Builder& builder_;
  unsigned depth_ = 0;
};

class Calculator {
 public:
  void execute(const std::string& line) {
    Tokens tokens(line);
    if (tokens.next().empty()) return;
    if (line.find('=') != std::string::npos) return define(tokens);
    const LoadedCode code = compile("the line", {}, tokens);
    std::cout << code.get<double()>("the line")() << '\n';
  }

 private:
  void define(Tokens& tokens) {
    const std::string name = tokens.name();
    if (arities_.contains(name)) throw Error("'" + name + "' is defined already");
    Words parameters;
    for (tokens.expect("("); !tokens.accept(")"); parameters.push_back(tokens.name())) {
      if (!parameters.empty()) tokens.expect(",");
    }
    tokens.expect("=");
    definitions_.emplace(name, compile(name, parameters, tokens));
    arities_[name] = parameters.size();
  }

  LoadedCode compile(const std::string& name, const Words& parameters, Tokens& tokens) const {
    Arities visible = arities_;
    visible[name] = parameters.size();

    Compilation compilation;
    Level function = compilation.begin(name, std::vector(parameters.size(), kF64), {kF64});
    const Value result = Translator(tokens, visible, parameters, function).expression();
    tokens.expect("");
    function.builder().returnValues(std::array{result});
    compilation.finish(function);

    // Earlier definitions are found here, and libm's functions in the process.
    return compilation.load({.resolve = [this](std::string_view wanted) {
      const auto found = definitions_.find(wanted);
      return found == definitions_.end() ? nullptr : found->second.find(wanted);
    }});
  }

  Arities arities_{{"cos", 1}, {"exp", 1}, {"log", 1}, {"pow", 2}, {"sin", 1}, {"sqrt", 1}};
  std::map<std::string, LoadedCode, std::less<>> definitions_;
};

}  // namespace

int main() {
  Calculator calculator;
  int status = 0;
  std::cout.precision(15);
  std::string line;
  for (unsigned number = 1; std::getline(std::cin, line); ++number) {
    try {
      calculator.execute(line);
    } catch (const Error& error) {
      std::cerr << "line " << number << ": " << error.what() << '\n';
      status = 1;
    }
  }
  return status;
}
