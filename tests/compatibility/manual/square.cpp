#include <tenon/tenon.h>

using namespace tenon;

int main() {
  Compilation compilation;
  Level square = compilation.begin("square", {kI32}, {kI32});
  Builder& b = square.builder();
  const Value x = square.read(square.formals()[0]);
  b.returnValues(std::array{b.binary(Opcode::Mul, x, x)});
  compilation.finish(square);

  const LoadedCode code = compilation.load();
  return code.get<int(int)>("square")(7) == 49 ? 0 : 1;
}
