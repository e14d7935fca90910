// The kinds of option that commands declare: values, paths, choices and numbers.
#pragma once

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "tenon/driver/cli/commands.h"

namespace tenon::cli {

using Words = std::vector<std::string>;

template <class Action>
CLI::Option* addValue(CLI::App& command, const char* names, const char* placeholder,
                      const std::string& help, const Action& action) {
  return command.add_option_function<std::string>(names, action, help)
      ->type_name(placeholder)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

/// Each use adds `prefix` and its value to `words`, in the order of the command line.
inline void addPassedOn(CLI::App& command, const char* names, const char* placeholder,
                        const char* help, const char* prefix, Words& words) {
  addValue(command, names, placeholder, help, [prefix, &words](const std::string& value) {
    words.push_back(prefix + value);
  })->trigger_on_parse();
}

inline CLI::Option* addPath(CLI::App& command, const char* option, const char* help,
                            std::string& path) {
  return addValue(command, option, "FILE", help, [option, &path](const std::string& value) {
    if (value.empty()) throw UsageError(fmt::format("{} needs a name", option));
    path = value;
  });
}

inline CLI::Validator oneOf(const Words& choices) { return CLI::IsMember(choices).description(""); }

/// `choose` is given a place in `choices`.
inline void addChoiceOf(CLI::App& command, const char* names, const char* help,
                        const Words& choices, const std::function<void(size_t)>& choose) {
  std::string placeholder;
  for (const std::string& choice : choices)
    placeholder += (placeholder.empty() ? "" : "|") + choice;
  addValue(command, names, placeholder.c_str(), help, [choices, choose](const std::string& value) {
    choose(std::find(choices.begin(), choices.end(), value) - choices.begin());
  })->check(oneOf(choices));
}

/// `choices` are in the order of the values that they stand for, from 0.
template <class T>
void addChoice(CLI::App& command, const char* names, const char* help, const Words& choices,
               T& chosen) {
  addChoiceOf(command, names, help, choices, [&chosen](size_t i) { chosen = static_cast<T>(i); });
}

/// `choose` is given a name and its value.
template <class T, class Choose>
void addNamedChoice(CLI::App& command, const char* names, const char* help,
                    const Choices<T>& choices, Choose choose) {
  Words words;
  for (const auto& choice : choices) words.push_back(choice.first);
  addChoiceOf(command, names, help, words,
              [&choices, choose](size_t i) { std::apply(choose, choices[i]); });
}

inline void addNumber(CLI::App& command, const char* names, const char* help, unsigned least,
                      unsigned most, unsigned& number) {
  command.add_option(names, number, help)
      ->type_name("N")
      ->check(CLI::Range(least, most).description(""))
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

inline void addSeconds(CLI::App& command, const char* name, const char* help, double& seconds) {
  constexpr double kMost = 1e6;
  command.add_option(name, seconds, help)
      ->type_name("SECONDS")
      ->check(CLI::Range(0.0, kMost).description(""));
}

inline void removeOptions(CLI::App& command, std::initializer_list<const char*> names) {
  for (const char* name : names) command.remove_option(command.get_option(name));
}

}  // namespace tenon::cli
