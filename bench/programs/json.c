// Reads standard input with Jansson, then copies, compares and prints it. Argument: rounds.

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char** arguments) {
  static char document[1 << 22];
  const size_t size = fread(document, 1, sizeof document, stdin);
  json_object_seed(1);  // Counts must repeat.
  for (int round = count > 1 ? atoi(arguments[1]) : 1; round > 0; --round) {
    json_t* value = json_loadb(document, size, 0, NULL);
    json_t* copy = json_deep_copy(value);
    if (!value || !json_equal(value, copy)) return 1;
    char* text = json_dumps(copy, round % 2 ? JSON_INDENT(2) | JSON_SORT_KEYS : JSON_COMPACT);
    puts(text);
    free(text);
    json_decref(copy);
    json_decref(value);
  }
  return 0;
}
