#include "tenon/pipeline/conventions/built_in.h"

#include <fmt/core.h>

#include <charconv>

#include "tenon/ir/support/error.h"

namespace tenon {
namespace {

constexpr std::string_view kSplitPrefix = "split:";

constexpr auto kNamedByCompilers = std::to_array<std::pair<std::string_view, ConventionName>>({
    {"platform", ConventionName::Platform},
    {"win64", ConventionName::Win64},
    {"preserve-most", ConventionName::PreserveMost},
    {"preserve-all", ConventionName::PreserveAll},
    {"preserve-none", ConventionName::PreserveNone},
});

std::vector<Register> preservationOrder(const Target& target, RegisterClass kind) {
  const Convention& platform = *target.convention(ConventionName::Platform);
  RegisterSet rest = preservableRegisters(target) & RegisterSet::all(kind);
  std::vector<Register> order;
  const auto take = [&](RegisterSet part) {
    for (const Register reg : part& rest) order.push_back(reg);
    rest = rest - part;
  };
  const std::vector<Register>& arguments = platform.arguments[kind];
  RegisterSet temporaries = rest;
  for (const Register reg : arguments) temporaries.remove(reg);

  take(RegisterSet::of({target.registers.framePointer}));
  take(platform.preserved);
  for (size_t index = kRegistersPerClass; index-- > 0;)
    take(target.registers.imaginary & RegisterSet::of({Register::general(index)}));
  take(temporaries - RegisterSet::of({platform.resultAddress}));
  take(temporaries);
  for (size_t i = arguments.size(); i-- > 0;) take(RegisterSet::of({arguments[i]}));
  return order;
}

int64_t countAfterSplit(std::string_view name) {
  const std::string_view digits = name.substr(kSplitPrefix.size());
  int64_t count = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), count);
  if (error != std::errc() || end != digits.data() + digits.size()) {
    throw UsageError(fmt::format("'{}' needs a number of registers after the colon", name));
  }
  return count;
}

Convention namedByCompilers(const Target& target, std::string_view name) {
  for (const auto& [spelling, known] : kNamedByCompilers) {
    if (name != spelling) continue;
    if (target.convention(known) == nullptr) {
      throw UsageError(fmt::format("{} has no convention '{}'", target.platform.name, name));
    }
    Convention convention = *target.convention(known);
    convention.preserved = convention.preserved & preservableRegisters(target);
    return convention;
  }
  throw UsageError(fmt::format(
      "unknown convention '{}'; the built-in ones are platform, caller-save, callee-save, "
      "split:N, per-function, win64, preserve-most, preserve-all and preserve-none",
      name));
}

}  // namespace

RegisterSet preservableRegisters(const Target& target) {
  const RegisterFile& file = target.registers;
  return file.allocatable - file.absent - file.linkerScratch -
         RegisterSet::of({file.linkRegister}) -
         target.convention(ConventionName::Platform)->reserved;
}

Convention builtInConvention(const Target& target, std::string_view name) {
  Convention convention = *target.convention(ConventionName::Platform);
  if (name == "caller-save") {
    convention.preserved = {};
    convention.preservesByCount = true;
  } else if (name == "callee-save") {
    convention.preserved = preservableRegisters(target);
    convention.preservesByCount = true;
  } else if (name.starts_with(kSplitPrefix)) {
    preserveFirst(convention, RegisterClass::General, countAfterSplit(name), target);
  } else {
    convention = namedByCompilers(target, name);
  }
  convention.name = name;
  return convention;
}

void preserveFirst(Convention& convention, RegisterClass kind, int64_t count,
                   const Target& target) {
  const std::vector<Register> order = preservationOrder(target, kind);
  if (count < 0 || count > std::ssize(order)) {
    throw UsageError(fmt::format("{} can preserve 0 to {} {} registers, not {}",
                                 target.platform.name, order.size(),
                                 kind == RegisterClass::General ? "general" : "float", count));
  }
  convention.preserved = convention.preserved - RegisterSet::all(kind);
  for (const Register reg : std::span(order).first(count)) convention.preserved.add(reg);
  convention.preservesByCount |= kind == RegisterClass::General;
}

void keepFirst(std::vector<Register>& registers, int64_t count) {
  if (count < 0 || count > std::ssize(registers)) {
    throw UsageError(
        fmt::format("0 to {} registers can carry these values, not {}", registers.size(), count));
  }
  registers.resize(count);
}

}  // namespace tenon
