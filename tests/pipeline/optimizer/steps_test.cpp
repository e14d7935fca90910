// Each step of the optimiser, on random programs and against the interpreter.
#include "tenon/pipeline/optimizer/steps.h"

#include <gtest/gtest.h>

#include <map>

#include "tenon/ir/interpreter/interpreter.h"
#include "tenon/ir/passes/passes.h"
#include "tenon/ir/verifier.h"
#include "tenon/tests/support/random_program.h"
#include "tenon/tests/support/snippet.h"

namespace tenon {
namespace {

/// As the next step would see it, if that began by tidying up.
std::string tidiedText(Function function) {
  simplifyControlFlow(function);
  verify(function);
  return printFunction(function);
}

TEST(OptimizerSteps, EachChangesSomeRandomProgramsAndNoneTheirMeaning) {
  std::map<std::string_view, unsigned> changes;
  for (uint64_t seed = 1; seed <= 200 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const test::RandomProgram program =
        test::randomProgram(seed, {.size = 40, .liveValues = 6, .oddIntegers = seed % 4 == 0});
    test::Snippet snippet(program.text, seed % 2 == 0 ? 32 : 64);
    snippet.module.reserveRuntimeSymbols();
    const ModuleFacts facts(snippet.module, [](const Symbol&) { return true; });
    std::map<SymbolId, InlineBody> bodies;
    std::map<SymbolId, Summary> summaries;
    const auto lookUp = [&](SymbolId symbol) {
      return summaries.contains(symbol) ? &summaries[symbol] : nullptr;
    };
    Interpreter interpreter(snippet.module);
    // Callees come first in the text.
    for (const Definition& definition : snippet.module.functions) {
      StepContext context{snippet.module.bodyOf(definition), facts, lookUp, false, true};
      // No access of a random program strays from its object.
      context.function.hasPromises = seed % 3 == 0;
      for (const Step& step : stepsBeforeCallers()) {
        const std::string before = tidiedText(context.function);
        step.run(context);
        changes[step.name] += tidiedText(context.function) != before;
      }
      const InlineBody& body = bodies.emplace(definition.symbol, context.function).first->second;
      summaries[definition.symbol] = {inferEffects(context.function, facts),
                                      canBeInlined(body.function) ? &body : nullptr, true};
      dropPromises(context.function);
      interpreter.substitute(std::move(context.function));
    }
    EXPECT_EQ(interpreter.run(program.name).at(0).low(), test::checksumOf(program));
  }
  for (const auto& [step, count] : changes) EXPECT_GE(count, 5U) << step;
}

}  // namespace
}  // namespace tenon
