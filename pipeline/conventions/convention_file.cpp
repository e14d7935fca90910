#include "tenon/pipeline/conventions/convention_file.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>

#include "tenon/pipeline/conventions/built_in.h"

namespace tenon {
namespace {

constexpr int64_t kVersion = 1;
/// A fused multiply-add reads three and writes a fourth.
constexpr unsigned kFewestFloats = 4;

constexpr std::array kClasses{RegisterClass::General, RegisterClass::Float};
constexpr PerClass<std::string_view> kClassKeys{"general", "float"};

using Keys = std::initializer_list<std::string_view>;

class FileReader {
 public:
  FileReader(const SourceText& source, const Target& target)
      : source_(source), target_(target), file_(target.registers) {}

  ConventionChoice run() const {
    const toml::table root = parse();
    checkHeading(root);
    allowOnly(root, {"version", "target", "base", "arguments", "results", "preserved", "reserved",
                     "functions"});
    ConventionChoice choice{read(root, builtInConvention(target_, "platform"))};
    if (const toml::node* functions = root.get("functions")) {
      for (const auto& [name, node] : tableOf(*functions)) {
        allowOnly(tableOf(node), {"base", "arguments", "results", "preserved", "reserved"});
        choice.overrides.emplace(name.str(), read(tableOf(node), choice.convention));
        const toml::source_position at = name.source().begin;
        choice.origins.emplace(name.str(),
                               fmt::format("{}:{}:{}", source_.name(), at.line, at.column));
      }
    }
    return choice;
  }

 private:
  enum class Job : uint8_t { Carrying, Preserved, Reserved };

  [[noreturn]] void fail(const toml::source_region& place, const std::string& cause) const {
    throw Error(source_.name(), std::max(place.begin.line, 1U), std::max(place.begin.column, 1U),
                cause);
  }

  /// Gives the errors of `action` the place of `node`.
  void at(const toml::node& node, auto action) const {
    try {
      action();
    } catch (const Error& error) {
      const std::string_view message = error.what();
      fail(node.source(), std::string(message.substr(message.find(' ') + 1)));
    }
  }

  toml::table parse() const {
    try {
      return toml::parse(source_.text());
    } catch (const toml::parse_error& error) {
      fail(error.source(), std::string(error.description()));
    }
  }

  const toml::table& tableOf(const toml::node& node) const {
    if (!node.is_table()) fail(node.source(), "expected a table");
    return *node.as_table();
  }

  const std::string& stringOf(const toml::node& node) const {
    if (!node.is_string()) fail(node.source(), "expected a name in quotes");
    return node.as_string()->get();
  }

  void allowOnly(const toml::table& table, Keys keys) const {
    for (const auto& [key, node] : table) {
      if (std::ranges::count(keys, key.str()) != 0) continue;
      std::string known;
      for (const std::string_view each : keys) known.append(known.empty() ? "" : ", ").append(each);
      fail(key.source(), fmt::format("unknown key '{}'; the keys here are {}", key.str(), known));
    }
  }

  void checkHeading(const toml::table& root) const {
    const toml::node* version = root.get("version");
    if (version == nullptr) fail({}, fmt::format("the file needs 'version = {}'", kVersion));
    if (version->value_exact<int64_t>() != kVersion) {
      fail(version->source(), fmt::format("this Tenon reads only version {}", kVersion));
    }
    if (const toml::node* name = root.get("target");
        name != nullptr && findTarget(stringOf(*name)) != findTarget(target_.platform.name)) {
      fail(name->source(), fmt::format("this convention is for '{}', but the target is {}",
                                       stringOf(*name), target_.platform.name));
    }
  }

  /// Why `reg` cannot do `job`; or null.
  const char* obstacleTo(Job job, Register reg, const Convention& convention) const {
    const bool isScratch = file_.linkerScratch.contains(reg);
    if (reg == file_.stackPointer) return "it is the stack pointer";
    if (reg == file_.linkRegister) return "every call puts its return address there";
    if (isScratch && job == Job::Preserved) return "the linker's stubs may overwrite it";
    if (reg == convention.tailCallTarget || (isScratch && job == Job::Reserved)) {
      return "indirect calls need it as scratch";
    }
    if ((file_.imaginary - file_.allocatable).contains(reg))
      return "only a larger machine has it; see --registers";
    if (!file_.allocatable.contains(reg)) return "the target keeps it for itself";
    if (reg == file_.framePointer && job == Job::Carrying) return "it is the frame pointer";
    return nullptr;
  }

  Register registerOf(const toml::node& node) const {
    const std::string& name = stringOf(node);
    const auto* found = std::ranges::find(file_.names, name);
    if (name.empty() || found == file_.names.end()) {
      fail(node.source(), fmt::format("{} has no register '{}'; `tenon targets` lists them",
                                      target_.platform.name, name));
    }
    return {static_cast<uint8_t>(found - file_.names.begin())};
  }

  std::vector<Register> listOf(const toml::node& node, Job job, RegisterSet among,
                               const Convention& convention) const {
    constexpr std::array kJobs{"carry arguments or results", "be preserved", "be reserved"};
    if (!node.is_array()) fail(node.source(), "expected a list of registers");
    std::vector<Register> list;
    for (const toml::node& element : *node.as_array()) {
      const Register reg = registerOf(element);
      const auto refuse = [&](std::string_view why) {
        fail(element.source(), fmt::format("{} {}", stringOf(element), why));
      };
      if (!among.contains(reg))
        refuse(reg.isFloat() ? "is a float register" : "is a general register");
      if (std::ranges::count(list, reg) != 0) refuse("is listed twice");
      if (const char* obstacle = obstacleTo(job, reg, convention)) {
        refuse(fmt::format("cannot {}: {}", kJobs[static_cast<size_t>(job)], obstacle));
      }
      list.push_back(reg);
    }
    return list;
  }

  /// Calls `read` with each class of registers that the table `key` has an entry for.
  void forEachClass(const toml::table& parent, std::string_view key, auto read) const {
    if (!parent.contains(key)) return;
    const toml::table& table = tableOf(*parent.get(key));
    allowOnly(table, {kClassKeys.general, kClassKeys.floating});
    for (const RegisterClass kind : kClasses) {
      if (const toml::node* node = table.get(kClassKeys[kind])) read(kind, *node);
    }
  }

  void readCarriers(const toml::table& table, std::string_view key, const Convention& convention,
                    PerClass<std::vector<Register>>& lists) const {
    forEachClass(table, key, [&](RegisterClass kind, const toml::node& node) {
      if (node.is_integer())
        return at(node, [&] { keepFirst(lists[kind], node.value_or(int64_t{})); });
      lists[kind] = listOf(node, Job::Carrying, RegisterSet::all(kind), convention);
    });
  }

  void readPreserved(const toml::table& table, Convention& convention) const {
    forEachClass(table, "preserved", [&](RegisterClass kind, const toml::node& node) {
      if (node.is_integer()) {
        return at(node,
                  [&] { preserveFirst(convention, kind, node.value_or(int64_t{}), target_); });
      }
      convention.preserved = convention.preserved - RegisterSet::all(kind);
      convention.preservesByCount &= kind != RegisterClass::General;
      for (const Register reg : listOf(node, Job::Preserved, RegisterSet::all(kind), convention)) {
        convention.preserved.add(reg);
      }
    });
  }

  void checkReserved(const Convention& convention, const toml::source_region& place) const {
    RegisterSet usable = file_.allocatable - convention.reserved;
    usable.remove(file_.framePointer);
    for (const RegisterClass kind : kClasses) {
      for (const auto* list : {&convention.arguments[kind], &convention.results[kind]}) {
        for (const Register reg : *list) {
          if (!convention.reserved.contains(reg)) continue;
          fail(place, fmt::format("{} cannot be reserved: it carries arguments or results",
                                  file_.names[reg.index]));
        }
      }
      const unsigned left = (usable & RegisterSet::all(kind)).size();
      const unsigned fewest = kind == RegisterClass::General ? file_.fewestGeneral : kFewestFloats;
      if (left < fewest) {
        fail(place, fmt::format("too few {} registers are left to allocate: {}, where {} needs {}",
                                kClassKeys[kind], left, target_.platform.name, fewest));
      }
    }
  }

  Convention read(const toml::table& table, Convention convention) const {
    if (const toml::node* base = table.get("base")) {
      const std::string& name = stringOf(*base);
      at(*base, [&] { convention = builtInConvention(target_, name); });
    }
    readCarriers(table, "arguments", convention, convention.arguments);
    const auto results = convention.results;
    readCarriers(table, "results", convention, convention.results);
    if (convention.results != results) convention.rules.spareResult = {};
    readPreserved(table, convention);
    const toml::node* reserved = table.get("reserved");
    if (reserved != nullptr) {
      convention.reserved = target_.convention(ConventionName::Platform)->reserved;
      for (const Register reg : listOf(*reserved, Job::Reserved, {UINT64_MAX}, convention)) {
        convention.reserved.add(reg);
      }
    }
    checkReserved(convention, reserved != nullptr ? reserved->source() : table.source());
    return convention;
  }

  const SourceText& source_;
  const Target& target_;
  const RegisterFile& file_;
};

/// A convention keeps the name of the built-in one that it started from.
std::string printKeys(const Convention& convention, const Target& target) {
  std::string text = fmt::format("base = \"{}\"\n", convention.name);
  const auto printList = [&](const std::string& key, const auto& registers) {
    std::string names;
    for (const Register reg : registers) {
      names +=
          fmt::format("{}\"{}\"", names.empty() ? "" : ", ", target.registers.names[reg.index]);
    }
    text += fmt::format("{} = [{}]\n", key, names);
  };
  for (const RegisterClass kind : kClasses) {
    const std::string_view suffix = kClassKeys[kind];
    printList(fmt::format("arguments.{}", suffix), convention.arguments[kind]);
    printList(fmt::format("results.{}", suffix), convention.results[kind]);
    printList(fmt::format("preserved.{}", suffix), convention.preserved & RegisterSet::all(kind));
  }
  printList("reserved", convention.reserved);
  return text;
}

std::string quoted(std::string_view name) {
  std::string text = "\"";
  for (const char c : name) {
    const bool isPlain = static_cast<unsigned char>(c) >= ' ' && c != '"' && c != '\\' && c != 0x7F;
    text += isPlain ? std::string(1, c) : fmt::format("\\u{:04X}", static_cast<int>(c));
  }
  return text + '"';
}

}  // namespace

ConventionChoice readConventionFile(const SourceText& source, const Target& target) {
  return FileReader(source, target).run();
}

std::string printConventionFile(const ConventionChoice& choice, const Target& target) {
  std::string text = fmt::format("version = {}\ntarget = \"{}\"\n{}", kVersion,
                                 target.platform.name, printKeys(choice.convention, target));
  for (const auto& [name, convention] : choice.overrides) {
    text += fmt::format("\n[functions.{}]\n{}", tenon::quoted(name), printKeys(convention, target));
  }
  return text;
}

}  // namespace tenon
