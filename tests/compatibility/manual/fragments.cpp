// Supplies what the manual's fragments leave to the reader.
#include <tenon/tenon.h>

#include <cstdio>

using namespace tenon;

namespace {

int interpretedSquare() {
  Compilation compilation;
  compilation.read(Input::fromText(
      "square.tn", "function @square(%x: i32) -> i32 {\n%y = mul %x, %x\nreturn %y\n}"));
#include "interpreter.inc"
  return expected;
}

int nestedCount() {
  Module module(64);
  const std::array<Parameter, 1> number{{{kI32}}};
  const std::array<Parameter, 1> value{{{module.closureType()}}};
  const Signature takesNumberGivesValue{number, value};
  const Signature givesNumber{{}, number};
#include "nesting.inc"
  Level user(module, module.intern("user"), givesNumber);
  const Value counter = user.call(maker, std::array{user.builder().constant(kI32, 41)});
  user.builder().returnValues(std::array{user.apply(counter, givesNumber, {})});
  user.finish();
  return Interpreter(module).run("user").front().low();
}

void allocate(AllocationProblem& problem) { allocateByColoring(problem); }
void placeSaves(SaveProblem& problem) {
  for (const Register reg : problem.registers()) problem.saveApart(reg);
}
/// The one `main` is a fragment's, so the other fragments report from here.
void unroll(Function& /*function*/) {
  std::printf("square %d, counter %d\n", interpretedSquare(), nestedCount());
}

}  // namespace

#include "extensions.inc"
