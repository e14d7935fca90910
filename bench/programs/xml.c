// Parses standard input with Expat, in pieces and with namespaces. Argument: rounds.

#include <expat.h>
#include <stdio.h>
#include <stdlib.h>

enum { kPiece = 1 << 14 };

typedef struct {
  unsigned elements, depth, deepest, characters, hash;
} Summary;

static void start(void* data, const char* name, const char** attributes) {
  Summary* summary = data;
  ++summary->elements;
  if (++summary->depth > summary->deepest) summary->deepest = summary->depth;
  summary->hash = summary->hash * 31 + (unsigned char)*name;
  for (; *attributes; ++attributes) summary->hash += (unsigned char)**attributes;
}

static void end(void* data, const char* name) { --((Summary*)data)->depth; }
static void text(void* data, const char* start, int size) { ((Summary*)data)->characters += size; }

int main(int count, char** arguments) {
  static char document[1 << 22];
  const int size = fread(document, 1, sizeof document, stdin);
  for (int round = count > 1 ? atoi(arguments[1]) : 1; round > 0; --round) {
    Summary summary = {0};
    XML_Parser parser = XML_ParserCreateNS(NULL, ' ');
    XML_SetHashSalt(parser, 1);  // Counts must repeat.
    XML_SetUserData(parser, &summary);
    XML_SetElementHandler(parser, start, end);
    XML_SetCharacterDataHandler(parser, text);
    for (int at = 0; at < size; at += kPiece) {
      const int isLast = size - at <= kPiece;
      if (!XML_Parse(parser, document + at, isLast ? size - at : kPiece, isLast)) return 1;
    }
    XML_ParserFree(parser);
    printf("%u %u %u %08x\n", summary.elements, summary.deepest, summary.characters, summary.hash);
  }
  return 0;
}
