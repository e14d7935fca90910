// Runs the signatures whose numbers are given as arguments, in both directions, and prints a line
// for each. Each runs in its own process, so that a crash condemns only that signature.

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "signatures.h"

static const char* direction;

void expect_at(int line, int holds) {
  if (holds) return;
  dprintf(STDOUT_FILENO, "fails at line %d when %s", line, direction);
  _exit(EXIT_FAILURE);
}

void expect_equal_at(int line, int value, int wanted) {
  expect_at(line, value == wanted);
}

void escape(void* variable) {
  (void)variable;
}

static void call(const struct Signature* table, int number) {
  while (table->caller && table->number != number) ++table;
  if (!table->caller) abort();
  table->caller();
}

int main(int count, char** arguments) {
  for (int index = 1; index < count; ++index) {
    int number = atoi(arguments[index]);
    dprintf(STDOUT_FILENO, "signature %d ", number);
    pid_t child = fork();
    if (child == 0) {
      direction = "gcc's code calls";
      call(gcc_signatures, number);
      direction = "gcc's code is called";
      call(tested_signatures, number);
      _exit(EXIT_SUCCESS);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child) return EXIT_FAILURE;
    dprintf(STDOUT_FILENO, "%s\n", status == 0 ? "passes" : WIFSIGNALED(status) ? "crashes" : "");
  }
  return EXIT_SUCCESS;
}
