// What the Tiger front end accepts, and what it says of the rest.
#include "tenon/frontends/tiger/reader.h"

#include <gmock/gmock.h>

#include <random>

#include "tenon/frontends/tiger/parse.h"
#include "tenon/ir/function.h"
#include "tenon/ir/verifier.h"

namespace tenon::tiger {
namespace {

using testing::HasSubstr;

/// Empty if the program is accepted and its IR is valid.
std::string errorIn(std::string_view text, unsigned pointerBits = 64) {
  Module module(pointerBits);
  try {
    readTiger(SourceText::fromString("t.tig", text), module);
  } catch (const Error& error) {
    return error.what();
  }
  for (const Definition& definition : module.functions) verify(module.bodyOf(definition));
  return "";
}

std::string repeated(std::string_view text, size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

/// In each program a '`' marks where the error is.
void expectErrors(std::initializer_list<std::pair<std::string, std::string>> cases) {
  for (auto [text, cause] : cases) {
    const size_t column = text.find('`') + 1;
    EXPECT_EQ(errorIn(text.erase(column - 1, 1)),
              "t.tig:1:" + std::to_string(column) + ": error: " + cause);
  }
}

TEST(TigerReader, LocatesMistakesInLexemesAndSyntax) {
  expectErrors({
      {"`", "expected an expression, found the end of the file"},
      {"1 `/* a /* b */", "this comment never ends"},
      {"`\"open\n\"", "this string does not end on its line"},
      {"\"`\\q\"", "unknown escape sequence"},
      {"\"`\\256\"", "a character's code is three digits, from 000 to 255"},
      {"\"`\\12\"", "a character's code is three digits, from 000 to 255"},
      {"\"`\\ x\"", "a gap in a string must end in a '\\'"},
      {"1 `% 2", "'%' has no meaning in Tiger"},
      {std::string("1 `\0", 4), "the byte 0x00 has no meaning in Tiger"},
      {"`18446744073709551616", "the number does not fit in 64 bits"},
      {"1 < 2 `= 3", "comparisons do not chain; use parentheses"},
      {"(1; 2;`)", "expected an expression, found ')'"},
      {"f(1 `2)", "expected ',' or ')', found '2'"},
      {"let var x := 1 `x end", "expected a declaration or 'in', found 'x'"},
      {"1 `2", "expected the end of the program, found '2'"},
  });
  EXPECT_EQ(errorIn("4294967296", 32), "t.tig:1:1: error: the number does not fit in 32 bits");
}

TEST(TigerReader, LocatesMistakesInTypes) {
  const std::string let = "let type r = {a: int, b: r} type v = array of r var x: r := nil in ";
  expectErrors({
      {"`y", "there is no variable 'y'"},
      {"`print", "'print' is not a variable"},
      {let + "`x() end", "'x' is not a function"},
      {"`size()", "wrong number of arguments for 'size': expected 1, found 0"},
      {"size(`1)", "argument 1 of 'size' must give 'string', but gives 'int'"},
      {"1 + 2 - `()", "an operand of '-' must give 'int', but gives no value"},
      {"nil `= nil", "cannot compare 'nil' with 'nil'"},
      {"() `= ()", "cannot compare no value with no value"},
      {let + "x `< x end", "'<' orders integers and strings, not 'r'"},
      {let + "x.b.`c end", "'r' has no field 'c'"},
      {let + "x.a`[0] end", "'int' is not an array"},
      {let + "r {`b = nil, a = 1} end", "expected the field 'a', found 'b'"},
      {let + "`r {a = 1} end", "the field 'b' is missing"},
      {let + "r {a = 1, b = x, `c = 2} end", "'r' has no more fields"},
      {let + "`r [1] of 0 end", "'r' is not an array"},
      {let + "let var w: v := `nil in end end", "the value of 'w' must give 'v', but gives 'nil'"},
      {let + "let type r = {} in x := `r {} end end",
       "the right side of ':=' must give 'r', but gives another type named 'r'"},
      {"if 1 then 2 else if 3 then 4 else `()",
       "this branch gives no value, but an earlier one gives 'int'"},
      {"if 1 then `2", "an 'if' without 'else' must give no value, but gives 'int'"},
      {"for i := 1 to 2 do `i := 3", "the loop's variable 'i' cannot be assigned"},
      {"(for i := 1 to 2 do (); `i)", "there is no variable 'i'"},
      {"while 1 do let function f() = `break in end", "'break' is in no loop of its function"},
      {"let var `x := nil in end", "'x' starts as nil, so it needs a record type"},
      {"let type `a = a in end", "the type 'a' stands for itself, through no record or array"},
      {"let type a = {b: `c} var x := 0 type c = int in end", "there is no type 'c'"},
      {"let type a = int type `a = int in end", "'a' is declared twice in one batch of types"},
      {"let type a = {b: int, `b: int} in end", "'b' is declared twice in one record"},
      {"let function f(a: int, `a: int) = () in end",
       "'a' is declared twice in one list of parameters"},
      {"let function f() = `1 in end", "the body of 'f' must give no value, but gives 'int'"},
  });
}

TEST(TigerReader, CountsLinesWhateverEndsThem) {
  EXPECT_THAT(errorIn("\xEF\xBB\xBF/* \r\n */ (\"\\\n\\\";\r  y)"), HasSubstr("t.tig:4:3: "));
}

TEST(TigerReader, LimitsNestingButNotLength) {
  const auto nested = [](size_t depth) {
    return repeated("(", depth) + "1" + repeated(")", depth);
  };
  EXPECT_EQ(errorIn(nested(kMaxExpressionDepth - 1)), "");
  EXPECT_EQ(errorIn(repeated("1|1&1=1+1*size(chr(", 499) + "1" + repeated("))", 499)), "");
  EXPECT_THAT(errorIn(nested(kMaxExpressionDepth)), HasSubstr("may nest only 1000 deep"));
  EXPECT_THAT(errorIn(repeated("-", 50'000)), HasSubstr("may nest only 1000 deep"));
  const auto functions = [](size_t depth) {
    return repeated("let function f() = ", depth) + "()" + repeated(" in end", depth);
  };
  EXPECT_EQ(errorIn(functions(255)), "");
  EXPECT_THAT(errorIn(functions(256)), HasSubstr(":1:4859: error: functions may nest only 255"));

  constexpr size_t kLong = 2000;
  EXPECT_EQ(errorIn("let type r = {a: r} var x: r := nil in x" + repeated(".a", kLong) + "; 1" +
                    repeated("+1", kLong) + ";" + repeated("if 0 then 1 else ", kLong) + "2 end"),
            "");
}

TEST(TigerReader, ADamagedProgramIsEitherValidOrALocatedError) {
  const std::string whole = R"(let type r = {a: int, b: r} type v = array of r var x := v [2] of nil
    function f(n: int): r = (while n do (n := n / 2; break; ()); if n & 1 then nil else x[n].b)
    in for i := 0 to 1 do x[i] := r {a = ord("\065"), b = f(-i)} end)";
  ASSERT_EQ(errorIn(whole), "");
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::string text = whole;
    text.replace(random() % text.size(), random() % 6, whole, random() % whole.size(),
                 random() % 6);
    EXPECT_THAT(errorIn(text), testing::MatchesRegex("(t\\.tig:[0-9]+:[0-9]+: error: .+)?"))
        << text;
  }
}

}  // namespace
}  // namespace tenon::tiger
