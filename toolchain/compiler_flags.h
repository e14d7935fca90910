// The flags of a C compiler: which take a value, and which tools each is for.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tenon {

/// Whether the word after this flag belongs to it.
bool takesSeparateValue(std::string_view flag);
/// Each flag, with its value if that is a word of its own.
std::vector<std::span<const std::string>> splitFlags(std::span<const std::string> words);
/// Writes `--shared` as `-shared`, `-uname` as `-u name` and so on, which is all that isFor()
/// knows.
std::vector<std::string> inUsualSpelling(std::span<const std::string> words);

/// The words that "-Wl,a,b" or "-Wa,a,b" passes on.
std::vector<std::string> wordsPassedBy(std::string_view flag);

enum class Recipient : uint8_t { Clang, Assembler, Linker };
/// A flag that no table knows is for clang, which rejects the unknown.
bool isFor(Recipient recipient, std::string_view flag);
std::vector<std::string> flagsFor(Recipient recipient, std::span<const std::string> words);

/// Whether it asks for a runtime or a way of linking that only clang's driver knows.
bool needsClangToLink(std::string_view flag);

inline void append(std::vector<std::string>& words, std::span<const std::string> more) {
  words.insert(words.end(), more.begin(), more.end());
}

}  // namespace tenon
