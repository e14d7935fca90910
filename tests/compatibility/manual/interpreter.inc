Interpreter interpreter(compilation.module());
const uint64_t expected = interpreter.run("square", {WideInt(32, 7)}).front().low();
