// The syntax of what a body says to debuggers.
#pragma once

#include <functional>

#include "tenon/frontends/llvm/text/file.h"
#include "tenon/frontends/llvm/translate/debug_records.h"

namespace tenon::ll {

class DebugRecordReader : public DebugRecords {
 public:
  /// Gives the value of the `%name` at a position, if it is defined already.
  using LocalLookup = std::function<std::optional<Operand>(const char*)>;

  /// `header` is the text of the function up to its body.
  DebugRecordReader(const File& file, Builder& builder, std::string_view header, LocalLookup lookUp)
      : DebugRecords(file, builder, nodeAfter(header, "!dbg !")),
        file_(file),
        lookUp_(std::move(lookUp)) {}

  /// For the instruction that `text` holds.
  void readLocation(std::string_view text);
  /// `line` starts at `dbg_value(`, `dbg.declare(` or the like.
  void readRecord(std::string_view line);

 private:
  DebugRecord::Term readTerm(std::string_view operand) const;
  Vector<uint64_t> takeExpression(std::string_view& rest) const;

  const File& file_;
  LocalLookup lookUp_;
};

}  // namespace tenon::ll
