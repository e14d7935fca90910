// Uses libtenon.so as a program in C would.
#include <gmock/gmock.h>

#include "tenon/c.h"

namespace {

using testing::HasSubstr;
using testing::StartsWith;

/// Empty for none.
std::string messageOf(tenon_error* error) {
  std::string message = tenon_error_message(error);
  tenon_error_free(error);
  return message;
}

class CInterface : public testing::Test {
 protected:
  CInterface() { EXPECT_EQ(messageOf(tenon_module_new(nullptr, &module)), ""); }
  ~CInterface() override {
    tenon_module_free(module);
    tenon_code_free(code);
  }
  tenon_function* begin(tenon_type result, const std::vector<tenon_type>& parameters) const {
    tenon_function* function = nullptr;
    EXPECT_EQ(messageOf(tenon_begin(module, "f", result, parameters.data(), parameters.size(),
                                    &function)),
              "");
    return function;
  }
  template <class T>
  T* load(tenon_resolver* resolve = nullptr, void* context = nullptr) {
    EXPECT_EQ(messageOf(tenon_load(module, resolve, context, &code)), "");
    return reinterpret_cast<T*>(tenon_find(code, "f"));
  }
  static std::string take(tenon_bytes* bytes) {
    std::string text(tenon_bytes_data(bytes), tenon_bytes_size(bytes));
    tenon_bytes_free(bytes);
    return text;
  }

  tenon_module* module = nullptr;
  tenon_code* code = nullptr;
};

TEST_F(CInterface, BuildsAVariadicCallWithDataAndFloats) {
  EXPECT_EQ(messageOf(tenon_add_data(module, "format", "%g %g", 6, 1)), "");
  tenon_function* f = begin(TENON_I32, {TENON_PTR});
  const std::array arguments{tenon_get(f, tenon_parameter(f, 0)), tenon_symbol(f, "format"),
                             tenon_integer(f, TENON_F64, 3), tenon_float(f, TENON_F64, 0.5)};
  tenon_return(f, tenon_call(f, tenon_symbol(f, "sprintf"), TENON_I32, arguments.data(), 4, 2));
  ASSERT_EQ(messageOf(tenon_finish(f)), "");
  std::array<char, 16> text{};
  EXPECT_EQ(load<int(char*)>()(text.data()), 5);
  EXPECT_STREQ(text.data(), "3 0.5");
}

TEST_F(CInterface, ReportsOverflow) {
  tenon_function* f = begin(TENON_I1, {TENON_I32, TENON_PTR});
  const tenon_value x = tenon_get(f, tenon_parameter(f, 0));
  tenon_value overflowed = 0;
  const tenon_value square = tenon_checked(f, "smul", x, x, &overflowed);
  tenon_store(f, tenon_get(f, tenon_parameter(f, 1)), 0, square);
  tenon_return(f, overflowed);
  ASSERT_EQ(messageOf(tenon_finish(f)), "");
  auto* overflows = load<bool(int, int*)>();
  int result = 0;
  EXPECT_FALSE(overflows(-46340, &result));
  EXPECT_EQ(result, 46340 * 46340);
  EXPECT_TRUE(overflows(46341, &result));
}

TEST_F(CInterface, PrintsAndThenLoadsWhatItReadAndAsksForSymbols) {
  const std::string text =
      "declare data @outside\nfunction @f() -> i32 {\n %x: i32 = load @outside\n return %x\n}";
  ASSERT_EQ(messageOf(tenon_read(module, "a.tn", text.data(), text.size())), "");
  tenon_bytes* printed = nullptr;
  ASSERT_EQ(messageOf(tenon_print(module, &printed)), "");
  EXPECT_THAT(take(printed), HasSubstr("load @outside"));
  int outside = 42;
  EXPECT_EQ(load<int()>([](const char* /*name*/, void* context) { return context; }, &outside)(),
            42);
}

TEST_F(CInterface, ReplacesAFunctionAndListsWhatItLoaded) {
  const auto readAnswer = [&](const std::string& type, const std::string& answer) {
    tenon_module_free(module);
    EXPECT_EQ(messageOf(tenon_module_new(nullptr, &module)), "");
    const std::string text = "function @f() -> " + type + " {\n return " + answer + "\n}";
    EXPECT_EQ(messageOf(tenon_read(module, "a.tn", text.data(), text.size())), "");
  };
  readAnswer("i32", "1");
  EXPECT_EQ(messageOf(tenon_allow_replacing(module, "f")), "");
  auto* f = load<int()>();
  EXPECT_STREQ(tenon_listing(module), "");

  readAnswer("f64", "2.0");
  EXPECT_THAT(messageOf(tenon_load_into(module, nullptr, nullptr, code)),
              HasSubstr("cannot replace 'f'"));
  EXPECT_EQ(f(), 1);

  readAnswer("i32", "123");
  EXPECT_THAT(messageOf(tenon_set_load_flags(module, 8)), HasSubstr("unknown flags"));
  EXPECT_EQ(messageOf(tenon_set_load_flags(module, TENON_LOAD_LISTING)), "");
  EXPECT_EQ(messageOf(tenon_load_into(module, nullptr, nullptr, code)), "");
  EXPECT_EQ(f(), 123);
  EXPECT_THAT(tenon_listing(module), testing::ContainsRegex("f:.*123"));
}

TEST_F(CInterface, LetsAnExceptionPassThroughLoadedCode) {
  const std::string text = "function @f(%g: ptr) {\ncall %g()\ncall %g()\nreturn\n}";
  ASSERT_EQ(messageOf(tenon_read(module, "a.tn", text.data(), text.size())), "");
  EXPECT_THROW(load<void(void (*)())>()([] { throw std::range_error("thrown"); }),
               std::range_error);
}

TEST_F(CInterface, TakesTheCommandLinesOptionsAndWritesLinesForABuiltFunction) {
  EXPECT_THAT(messageOf(tenon_set_option(module, "--frobnicate")), HasSubstr("--frobnicate"));
  EXPECT_EQ(messageOf(tenon_set_option(module, "-g")), "");
  tenon_function* f = begin(TENON_VOID, {});
  tenon_locate(f, "mine.src", 12, 3);
  tenon_return(f, 0);
  ASSERT_EQ(messageOf(tenon_finish(f)), "");
  tenon_bytes* assembly = nullptr;
  ASSERT_EQ(messageOf(tenon_emit(module, "asm", &assembly)), "");
  EXPECT_THAT(take(assembly), testing::ContainsRegex(R"(\.loc.1 12 3)"));
}

TEST_F(CInterface, GivesEachMistakeAsAValue) {
  const auto mistakeIn = [&](void (*build)(tenon_function*, tenon_value)) {
    tenon_function* f = begin(TENON_VOID, {TENON_I32});
    build(f, tenon_get(f, tenon_parameter(f, 0)));
    tenon_return(f, 0);
    return messageOf(tenon_finish(f));
  };
  using F = tenon_function*;
  EXPECT_THAT(mistakeIn([](F f, tenon_value) { tenon_get(f, 9); }), HasSubstr("no variable 9"));
  EXPECT_THAT(mistakeIn([](F f, tenon_value) { tenon_jump(f, 0); }), HasSubstr("no block 0"));
  EXPECT_THAT(mistakeIn([](F f, tenon_value) { tenon_integer(f, -7, 0); }),
              HasSubstr("-7 is not the type"));
  EXPECT_THAT(mistakeIn([](F f, tenon_value x) { tenon_compute(f, "add", 0, &x, 1); }),
              HasSubstr("takes 2 operands"));
  EXPECT_THAT(mistakeIn([](F f, tenon_value x) { tenon_compute(f, "clz twice", 0, &x, 1); }),
              HasSubstr("unknown operation"));
  EXPECT_THAT(mistakeIn([](F f, tenon_value x) { tenon_compute(f, "fneg", 0, &x, 1); }),
              HasSubstr("invalid IR"));
  EXPECT_THAT(mistakeIn([](F f, tenon_value) {
                tenon_fetch(f, TENON_I8, tenon_integer(f, TENON_I16, 0), 0);
              }),
              HasSubstr("TENON_PTR"));
  EXPECT_THAT(messageOf(tenon_read(module, "a.tn", "?", 1)), StartsWith("a.tn:1:1: error:"));
  EXPECT_THAT(messageOf(tenon_read_file(nullptr, "a.tn")), HasSubstr("null pointer"));
  tenon_module* other = module;
  EXPECT_THAT(messageOf(tenon_module_new("vax", &other)), HasSubstr("unknown target"));
  EXPECT_EQ(other, nullptr);
}

}  // namespace
