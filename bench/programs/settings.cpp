// Reads standard input with yaml-cpp, then walks, copies and prints it. Argument: rounds.

#include <yaml-cpp/yaml.h>

#include <cstdlib>
#include <iostream>
#include <sstream>

namespace {

/// A scalar that is no number throws, as a program that reads its settings would find.
long numbersIn(const YAML::Node& node, int& tries) {
  long sum = 0;
  for (const auto& each : node) sum += numbersIn(node.IsMap() ? each.second : each, tries);
  if (!node.IsScalar() || tries++ % 16 != 0) return sum;
  try {
    return node.as<long>();
  } catch (const YAML::BadConversion&) {
    return 1;
  }
}

}  // namespace

int main(int count, char** arguments) {
  std::ostringstream text;
  text << std::cin.rdbuf();
  for (int round = count > 1 ? std::atoi(arguments[1]) : 1; round > 0; --round) {
    const YAML::Node document = YAML::Load(text.str());
    int tries = 0;
    std::cout << numbersIn(document, tries) << '\n' << YAML::Clone(document) << '\n';
  }
}
