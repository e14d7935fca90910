// Reads the initialisers of globals into bytes and addresses.
//
// A constant expression is read as it would be in code, into a scratch function. The instructions
// that come of it must then add up to a symbol plus a number, less at most one other symbol.
#pragma once

#include <vector>

#include "tenon/frontends/llvm/text/values.h"

namespace tenon::ll {

/// A base of DataReader, so that the function exists before the ValueReader that fills it.
struct ScratchFunction {
  Function scratch;
};

class DataReader : ScratchFunction, ValueReader {
 public:
  DataReader(const File& file, Module& module);

  /// Completes `data` with the constant at `at`.
  Data readData(const char* at, LlType type, Data data);
  SymbolAlias readAlias(const char* at, SymbolId symbol);
  /// Reads an array of pointers.
  std::vector<SymbolId> readSymbols(const char* at, LlType type);
  /// Reads an array of `{ i32 priority, ptr function, ptr data }`.
  std::vector<Initializer> readInitializers(const char* at, LlType type);

 private:
  /// An address that no linker computes, and that may therefore be thread-local.
  DataAddress readMention(LlType type);
  void readInto(LlType type, uint64_t offset);
  void write(Value value, uint64_t offset, const char* at);
  void writeWord(uint64_t word, unsigned bytes, uint64_t offset);
  void writeBytes(std::string_view bytes, uint64_t offset);
  DataAddress evaluate(Value value, const char* at) const;
  void expectEndOfValue();

  Data data_;
};

}  // namespace tenon::ll
