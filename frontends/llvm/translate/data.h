// Turns the initialisers of globals into bytes and addresses.
//
// A constant expression is translated as it would be in code, into a scratch function. The
// instructions that come of it must then add up to a symbol plus a number, less at most one other
// symbol.
#pragma once

#include "tenon/frontends/llvm/translate/translator.h"

namespace tenon::ll {

/// A base of a reader, so that the function exists before the Translator that fills it.
struct ScratchFunction {
  Function scratch;
};

/// Writes come by rising offset.
class DataWriter {
 public:
  /// If it `onlyMentions` its symbols, no linker computes them, so they may be thread-local.
  DataWriter(const Cursor& in, Translator& out, Data& data, bool onlyMentions)
      : in_(in),
        out_(out),
        scratch_(out.builder().function()),
        data_(data),
        onlyMentions_(onlyMentions) {}

  /// A scalar or a vector.
  void writeLeaf(Operand leaf, uint64_t offset, const char* at);
  void writeWord(uint64_t word, unsigned bytes, uint64_t offset);
  void writeBytes(std::string_view bytes, uint64_t offset);

 private:
  void write(Value value, uint64_t offset, const char* at);
  DataAddress evaluate(Value value, const char* at) const;

  const Cursor& in_;
  Translator& out_;
  Function& scratch_;
  Data& data_;
  bool onlyMentions_;
};

}  // namespace tenon::ll
