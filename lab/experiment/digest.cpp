#include "tenon/lab/experiment/digest.h"

#include <unistd.h>

#include "tenon/ir/support/source_text.h"
#include "tenon/toolchain/system/files.h"

namespace tenon {

Digest& Digest::addFile(const std::string& path) {
  if (!isRegularFile(path) || access(path.c_str(), R_OK) != 0) return add("no file");
  return add(SourceText::fromFile(path).text());
}

}  // namespace tenon
