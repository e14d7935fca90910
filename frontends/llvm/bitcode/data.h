// Reads the initialisers of globals.
#pragma once

#include "tenon/frontends/llvm/bitcode/values.h"
#include "tenon/frontends/llvm/translate/data.h"

namespace tenon::ll::bc {

class DataReader : ScratchFunction, ValueReader {
 public:
  DataReader(const File& file, Module& module);

  /// Completes `data` with the constant of that number. DataWriter explains `onlyMentions`.
  void read(std::string_view name, uint64_t value, LlType type, Data& data, bool onlyMentions);

 private:
  void readInto(DataWriter& writer, uint64_t value, LlType type, uint64_t offset);
};

}  // namespace tenon::ll::bc
