// Two ways to place the saves of preserved registers. This program is all of `tenon`, with two more
// choices: `--saves lazy` and `--saves once`.
#include <tenon/tenon.h>

namespace {

using namespace tenon;

/// Each register is saved as late and restored as early as can be, even inside a loop.
void saveLazily(SaveProblem& problem) {
  for (const Register reg : problem.registers()) problem.saveApart(reg);
}

/// No run saves a register twice, and the prologue saves it unless that is more often.
void saveOnce(SaveProblem& problem) {
  for (const Register reg : problem.registers()) problem.keepSavedBetween(reg);
  const float prologues = problem.prologues();
  for (const Register reg : problem.registers()) {
    if (problem.savesApart(reg) < prologues) problem.saveApart(reg);
  }
}

}  // namespace

int main(int argc, char** argv) {
  Extensions extensions;
  extensions.addSavePolicy("lazy", saveLazily);
  extensions.addSavePolicy("once", saveOnce);
  return runCommandLine(argc, argv, extensions);
}
