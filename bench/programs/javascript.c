// Runs a script with Duktape, and prints what its `round` function returns each time.
// Arguments: rounds, script file.

#include <stdio.h>
#include <stdlib.h>

#include "duktape.h"

int main(int count, char** arguments) {
  static char script[1 << 16];
  FILE* file = count == 3 ? fopen(arguments[2], "r") : NULL;
  if (!file || !fread(script, 1, sizeof script - 1, file)) return 1;

  duk_context* context = duk_create_heap_default();
  duk_eval_string_noresult(context, script);
  for (int round = atoi(arguments[1]); round > 0; --round) {
    duk_eval_string(context, "round()");
    puts(duk_to_string(context, -1));
    duk_pop(context);
  }
  duk_destroy_heap(context);
  return 0;
}
