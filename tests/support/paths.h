// Finds files of the repository from a test.
#pragma once

#include <string>

namespace tenon::test {

inline std::string sourcePath(const std::string& relative) {
  return TENON_SOURCE_DIR "/" + relative;
}

}  // namespace tenon::test
