// Finds every match in a text with RE2, and replaces them. Arguments: rounds, a file of patterns
// with one a line, and the text's file.

#include <re2/re2.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>

int main(int count, char** arguments) {
  constexpr size_t kTextBytes = 60000;
  if (count != 4) return 2;
  std::ostringstream file;
  file << std::ifstream(arguments[3]).rdbuf();
  const std::string text = file.str().substr(0, kTextBytes);
  for (int round = std::atoi(arguments[1]); round > 0; --round) {
    std::ifstream patterns(arguments[2]);
    for (std::string line; std::getline(patterns, line);) {
      const RE2 pattern(line);
      if (!pattern.ok()) return 1;
      size_t bytes = 0;
      re2::StringPiece rest(text);
      for (std::string group; RE2::FindAndConsume(&rest, pattern, &group);) bytes += group.size();
      std::string replaced = text;
      const int matches = RE2::GlobalReplace(&replaced, pattern, "<\\1>");
      std::printf("%d %zu %zu\n", matches, bytes, replaced.size());
    }
  }
}
