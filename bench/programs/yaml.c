// Loads standard input with LibYAML, and writes it out again. Argument: rounds.

#include <stdio.h>
#include <stdlib.h>
#include <yaml.h>

int main(int count, char** arguments) {
  static unsigned char text[1 << 22];
  const size_t size = fread(text, 1, sizeof text, stdin);
  for (int round = count > 1 ? atoi(arguments[1]) : 1; round > 0; --round) {
    yaml_parser_t parser;
    yaml_emitter_t emitter;
    yaml_document_t document;
    if (!yaml_parser_initialize(&parser) || !yaml_emitter_initialize(&emitter)) return 1;
    yaml_parser_set_input_string(&parser, text, size);
    yaml_emitter_set_output_file(&emitter, stdout);
    if (!yaml_parser_load(&parser, &document) || !yaml_emitter_dump(&emitter, &document) ||
        !yaml_emitter_close(&emitter)) {
      return 1;
    }
    yaml_emitter_delete(&emitter);
    yaml_parser_delete(&parser);
  }
  return 0;
}
