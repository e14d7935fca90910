#include "tenon/tests/support/snippet.h"

namespace tenon::test {

Snippet::Snippet(std::string_view text, unsigned pointerBits, bool keepsLocations)
    : module(pointerBits) {
  module.keepsLocations = keepsLocations;
  readTenon(SourceText::fromString("test.tn", text), module);
  module.reserveRuntimeSymbols();
}

Function Snippet::function(std::string_view name) {
  for (size_t i = module.functions.size(); i-- > 0;) {
    const Definition& definition = module.functions[i];
    if (name.empty() || module.symbols[definition.symbol].name == name) {
      return module.bodyOf(definition);
    }
  }
  throw Error("the snippet has no function '" + std::string(name) + "'");
}

std::string readingError(std::string_view text, unsigned pointerBits) {
  try {
    const Snippet snippet(text, pointerBits);
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

std::string canonicalFunction(std::string_view text, unsigned pointerBits) {
  return printFunction(Snippet(text, pointerBits).function());
}

unsigned countOpcode(const Function& function, Opcode opcode) {
  unsigned count = 0;
  for (const BlockId block : function.blocks.ids()) {
    for (const Value value : function.instructionsOf(block)) count += function[value].is(opcode);
  }
  return count;
}

}  // namespace tenon::test
