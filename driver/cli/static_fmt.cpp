// A copy of fmt's compiled part.
//
// Debian ships fmt only as a shared library, which brings in the shared libstdc++. Loading those
// two takes longer than compiling a small module does.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

// An inline function is emitted only if something needs its address. These are the ones that
// <fmt/core.h> declares and calls.
namespace {

using fmt::format_args;
using fmt::string_view;
using fmt::detail::buffer;
using fmt::detail::locale_ref;

[[gnu::used]] std::string (*const kFormat)(string_view, format_args) = fmt::vformat;
[[gnu::used]] void (*const kPrint)(std::FILE*, string_view, format_args) = fmt::vprint;
[[gnu::used]] void (*const kFormatTo)(buffer<char>&, string_view, format_args,
                                      locale_ref) = fmt::detail::vformat_to<char>;
[[gnu::used]] const auto kThrow = fmt::detail::throw_format_error;
[[gnu::used]] const auto kAssert = fmt::detail::assert_fail;

}  // namespace
