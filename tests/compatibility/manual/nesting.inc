Level maker(module, module.intern("maker"), takesNumberGivesValue);
Level next(module, module.intern("next"), givesNumber, &maker);

const VariableAccess count = maker.formals()[0];
next.write(count, next.builder().binary(Opcode::Add, next.read(count), 1));
next.builder().returnValues(std::array{next.read(count)});
maker.builder().returnValues(std::array{maker.functionValue(next)});

next.finish();
maker.finish();
