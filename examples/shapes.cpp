// Virtual calls and an exception: C++ for `tenon run`, `stats` and `explain`.
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <vector>

struct Shape {
  virtual ~Shape() = default;
  virtual int area() const = 0;
};

struct Square : Shape {
  explicit Square(int length) : side(length) {}
  int area() const override { return side * side; }
  int side;
};

struct Line : Shape {
  int area() const override { throw std::domain_error("a line has no area"); }
};

[[gnu::noinline]] int totalArea(const std::vector<std::unique_ptr<Shape>>& shapes) {
  int total = 0;
  for (const auto& shape : shapes) {
    try {
      total += shape->area();
    } catch (const std::domain_error& error) {
      std::printf("skipped: %s\n", error.what());
    }
  }
  return total;
}

int main() {
  std::vector<std::unique_ptr<Shape>> shapes;
  shapes.push_back(std::make_unique<Square>(3));
  shapes.push_back(std::make_unique<Line>());
  shapes.push_back(std::make_unique<Square>(4));
  std::printf("total area: %d\n", totalArea(shapes));
}
