// Builds JSON documents with JsonCpp, then writes, reads, compares and queries them. Some queries
// ask for the wrong type, and throw. Arguments: rounds, and a seed.

#include <json/json.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <random>
#include <string>

namespace {

std::string word(std::minstd_rand& random) {
  std::string text;
  for (auto count = 2 + random() % 12; count > 0; --count)
    text += random() % 40 == 0 ? '"' : static_cast<char>('a' + random() % 26);
  return text;
}

Json::Value invent(std::minstd_rand& random, int depth) {
  Json::Value value;
  switch (depth == 0 ? random() % 4 : 4 + random() % 2) {
    case 0: return static_cast<int>(random() % 100000) - 50000;
    case 1: return random() % 8 == 0 ? Json::Value(random() % 1000 / 8.0) : Json::Value(true);
    case 2:
    case 3: return word(random);
    case 4:
      for (auto count = 4 + random() % 5; count > 0; --count)
        value.append(invent(random, depth - 1));
      return value;
    default:
      for (auto count = 4 + random() % 5; count > 0; --count) {
        const std::string key = word(random);
        value[key] = invent(random, depth - 1);
      }
      return value;
  }
}

long long sumOf(const Json::Value& value, int& refusals) {
  long long sum = 0;
  for (const Json::Value& member : value) sum += sumOf(member, refusals);
  if (value.isNumeric()) return value.asInt64();
  if (!value.isString() || !value.asString().starts_with("zz")) return sum;
  try {
    return value.asInt();
  } catch (const Json::LogicError&) {
    return ++refusals;
  }
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) return 2;
  std::minstd_rand random(std::atoi(arguments[2]));
  const std::unique_ptr<Json::CharReader> reader(Json::CharReaderBuilder().newCharReader());
  for (int round = 8 * std::atoi(arguments[1]); round > 0; --round) {
    const Json::Value original = invent(random, 4);
    Json::StreamWriterBuilder writer;
    writer["indentation"] = round % 2 == 0 ? "  " : "";
    const std::string text = Json::writeString(writer, original);
    Json::Value copy;
    if (!reader->parse(text.data(), text.data() + text.size(), &copy, nullptr)) return 1;
    int refusals = 0;
    const long long sum = sumOf(copy, refusals);
    std::printf("%zu %d %lld %d\n", text.size(), copy == original, sum, refusals);
  }
}
