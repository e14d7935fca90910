// Loads code and calls it, for gdb and perf to watch. Its argument is how many trips the code makes
// round a loop; with one, it also writes a map for perf, and prints that file's name.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "tenon/c.h"

#ifdef HAS_OWN_JIT
// What another JIT defines for gdb.
extern "C" {
struct Descriptor {
  uint32_t version, action;
  void *changed, *first;
} __jit_debug_descriptor{1};
[[gnu::noinline]] void __jit_debug_register_code() { asm volatile(""); }
}
#endif

namespace {

constexpr std::string_view kFirst = R"(threadlocal data @calls = i32 6
data @scale = i32 3
function @inner(%x: i32) -> i32 {
  return %x
}
function @outer(%n: i32) -> i32 at "first.ml":10 {
  at 11
  %p = threadaddress @calls
  %calls_so_far: i32 = load %p
  at 12
  %result = call @inner(%n)
  at 13
  %result = add %result, %calls_so_far
  return %result
})";

constexpr std::string_view kSecond = R"(function @inner(%trips: i32) -> i32 at "second.ml":20 {
  at 21
  jump loop
loop:
  at 22
  %trips = sub %trips, 1
  %more = cmp sgt %trips, 0
  branch %more, loop, done
done:
  return 36
})";

void check(tenon_error* error) {
  if (error == nullptr) return;
  std::fprintf(stderr, "%s\n", tenon_error_message(error));
  std::exit(1);
}

tenon_module* moduleOf(std::string_view text, unsigned flags) {
  tenon_module* module = nullptr;
  check(tenon_module_new(nullptr, &module));
  for (const char* option : {"-g", "-O0"}) check(tenon_set_option(module, option));
  check(tenon_set_load_flags(module, flags));
  check(tenon_read(module, "module.tn", text.data(), text.size()));
  return module;
}

}  // namespace

extern "C" [[gnu::noinline]] void unloaded() { asm volatile(""); }

int main(int argc, char** argv) {
  const unsigned flags = argc > 1 ? TENON_LOAD_PERF_MAP : 0;
  if (flags != 0) std::printf("/tmp/perf-%d.map\n", getpid());
  tenon_module* first = moduleOf(kFirst, flags);
  tenon_module* second = moduleOf(kSecond, flags);
  tenon_code* code = nullptr;
  check(tenon_allow_replacing(first, "inner"));
  check(tenon_load(first, nullptr, nullptr, &code));
  check(tenon_load_into(second, nullptr, nullptr, code));
  auto* outer = reinterpret_cast<int (*)(int)>(tenon_find(code, "outer"));
  const int result = outer(argc > 1 ? std::strtol(argv[1], nullptr, 10) : 5);
  tenon_code_free(code);
  tenon_module_free(first);
  tenon_module_free(second);
  unloaded();
  return result == 42 ? 0 : 1;
}
