// Finds every match in standard input with Oniguruma. Argument: a file of patterns, one a line.

#include <oniguruma.h>
#include <stdio.h>
#include <string.h>

int main(int count, char** arguments) {
  static OnigUChar text[1 << 20];
  FILE* patterns = count == 2 ? fopen(arguments[1], "r") : NULL;
  if (!patterns) return 1;
  const OnigUChar* end = text + fread(text, 1, sizeof text, stdin);
  OnigEncoding encoding = ONIG_ENCODING_UTF8;
  onig_initialize(&encoding, 1);
  OnigRegion* match = onig_region_new();

  for (char line[256]; fgets(line, sizeof line, patterns);) {
    const OnigUChar* pattern = (const OnigUChar*)line;
    OnigRegex regex;
    if (onig_new(&regex, pattern, pattern + strcspn(line, "\n"), ONIG_OPTION_NONE, encoding,
                 ONIG_SYNTAX_DEFAULT, NULL) != ONIG_NORMAL) {
      return 1;
    }
    unsigned matches = 0, bytes = 0;
    for (const OnigUChar* at = text;
         at < end && onig_search(regex, text, end, at, end, match, ONIG_OPTION_NONE) >= 0;
         at = text + match->end[0] + (match->end[0] == match->beg[0])) {
      ++matches;
      bytes += match->end[0] - match->beg[0];
    }
    printf("%u %u\n", matches, bytes);
    onig_free(regex);
  }
  return 0;
}
