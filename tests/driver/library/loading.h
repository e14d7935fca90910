// Loads a module from its text. The tests that use this run on every target.
#pragma once

#include <gmock/gmock.h>

#include "tenon/tenon.h"

namespace tenon::test {

inline LoadedCode loadText(std::string_view text, const LoadOptions& loading = {},
                           const char* name = "test.tn") {
  Compilation compilation;
  compilation.options.verifies = true;
  compilation.read(Input::fromText(name, text));
  return compilation.load(loading);
}

inline void addText(LoadedCode& code, std::string_view text,
                    const std::vector<std::string>& replaceable = {},
                    const char* name = "test.tn") {
  Compilation compilation;
  compilation.options.verifies = true;
  compilation.read(Input::fromText(name, text));
  for (const std::string& function : replaceable) compilation.allowReplacing(function);
  compilation.loadInto(code);
}

inline auto failsWith(const std::string& message) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(message));
}

}  // namespace tenon::test
