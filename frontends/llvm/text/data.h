// The syntax of the initialisers of globals.
#pragma once

#include "tenon/frontends/llvm/text/values.h"
#include "tenon/frontends/llvm/translate/data.h"

namespace tenon::ll {

class DataReader : ScratchFunction, ValueReader {
 public:
  DataReader(const File& file, Module& module);

  /// Completes `data` with the constant at `at`. DataWriter explains `onlyMentions`.
  void read(const char* at, LlType type, Data& data, bool onlyMentions);

 private:
  void readInto(DataWriter& writer, LlType type, uint64_t offset);
};

}  // namespace tenon::ll
