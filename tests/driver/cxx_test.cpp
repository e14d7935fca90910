// C++ through the commands, as a user gives it.
#include "tenon/tests/support/workspace.h"

namespace tenon::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

constexpr const char* kOverloads = R"(
  namespace geometry {
  volatile int sink;
  [[gnu::noinline]] void scale(int by) { sink = by; }
  [[gnu::noinline]] void scale(double by) { sink = by; }
  template <class T> [[gnu::noinline]] T twice(T x) { scale(x); scale(x); return x + x; }
  }
  int main() { return geometry::twice(geometry::sink); })";

class Cxx : public Workspace {
 protected:
  Cxx() { write("a.cpp", kOverloads); }
};

TEST_F(Cxx, CompilesFilesApartAndLinksItsLibrary) {
  write("thrower.cxx", "void fail(int code) { throw code; }");
  write("main.c", "void fail(int);\nint main() { try { fail(4); } catch (int n) { return n; } }");
  outputOf(tenon({"cc", "-O2", "-c", "thrower.cxx"}));
  outputOf(tenon({"c++", "-w", "main.c", "thrower.o", "-o", "program"}));
  EXPECT_EQ(run({"./program"}).status, 4);
}

TEST_F(Cxx, ReportsDemangleAndExplainTakesEachFormOfAName) {
  EXPECT_THAT(tenon({"stats", "a.cpp"}).errors, HasSubstr("int geometry::twice<int>(int)"));
  const auto explain = [&](const char* name) {
    return tenon({"explain", "a.cpp", "--function", name});
  };
  for (const char* name : {"_ZN8geometry5twiceIiEET_S1_", "geometry::twice<int>"})
    EXPECT_THAT(outputOf(explain(name)), HasSubstr("int geometry::twice<int>(int)"));
  EXPECT_THAT(outputOf(explain("geometry::scale(int)")), HasSubstr("geometry::scale(int)"));
  EXPECT_THAT(explain("geometry::scale").errors, ContainsRegex("may be any of .*int.*double"));
}

TEST_F(Cxx, OnlyAWholeProgramClaimsItsInlineFunctions) {
  outputOf(tenon({"compile", "a.cpp", "-o", "apart.o"}));
  outputOf(tenon({"compile", "a.cpp", "--whole-program", "-o", "whole.o"}));
  EXPECT_THAT(outputOf(run({"nm", "apart.o"})), HasSubstr("W _ZN8geometry5twice"));
  EXPECT_THAT(outputOf(run({"nm", "whole.o"})), HasSubstr("T _ZN8geometry5twice"));
}

}  // namespace
}  // namespace tenon::test
