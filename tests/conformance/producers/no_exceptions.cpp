// What clang++ makes of ordinary C++: virtual calls and thunks, templates in comdats, guarded and
// thread-local statics, pointers to members, and the standard containers.
#include <algorithm>
#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace {

struct Named {
  explicit Named(std::string text) : name(std::move(text)) {}
  virtual ~Named() { std::printf("~%s\n", name.c_str()); }
  std::string name;
};

struct Measured {
  virtual ~Measured() = default;
  virtual double scaled(double factor) const = 0;
};

struct Square : virtual Named, Measured {
  explicit Square(double length) : Named("square " + std::to_string(length)), side(length) {}
  double scaled(double factor) const override { return side * side * factor; }
  double side;
};

const Named kFirst("global");
thread_local const Named kOwn("thread's own");

template <class T>
T& shared() {
  static T value = static_cast<T>(kOwn.name.size());
  return value;
}

}  // namespace

int main(int count, char** /*arguments*/) {
  std::vector<std::unique_ptr<Measured>> shapes(3);
  for (auto& shape : shapes) shape = std::make_unique<Square>(++shared<double>() + count);
  const auto method = &Measured::scaled;
  for (const auto& shape : shapes) {
    std::printf("%s: %g\n", dynamic_cast<Named&>(*shape).name.c_str(), ((*shape).*method)(0.5));
  }

  std::vector<unsigned> numbers(300);
  const std::function<unsigned()> next = [state = 1U * count]() mutable {
    return state = state * 1664525 + 1013904223;
  };
  std::generate(numbers.begin(), numbers.end(), next);
  std::sort(numbers.begin(), numbers.end());
  std::map<std::string, std::variant<unsigned, long double>> byDigits;
  for (const unsigned number : numbers) {
    auto& entry = byDigits[std::to_string(number % 7)];
    if (number % 2 == 0) entry = number;
    if (number % 3 == 0) entry = number / 3.0L;
  }
  for (const auto& [digits, entry] : byDigits) {
    std::printf("%s %Lg\n", digits.c_str(), std::visit([](long double x) { return x; }, entry));
  }
}
