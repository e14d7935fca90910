// Gives phis their inputs, once every value and every edge of the function is known. Inputs are all
// defined by then, which leaves few other uses that need a placeholder.
#pragma once

#include "tenon/frontends/llvm/translate/translator.h"

namespace tenon::ll {

/// Checks in constant time that each input names a predecessor, and names it once.
class PhiInputs {
 public:
  explicit PhiInputs(Translator& translator);

  void start(Operand phi);
  /// Where the edge from this label leaves. A constant expression's code belongs there.
  BlockId predecessorNamed(LocalName name, const char* at);
  /// `isPlain` for a name or a number. Other constants are made anew each time that they are read.
  void add(Operand input, BlockId from, bool isPlain, const char* at);
  void finish(const char* at);

 private:
  static constexpr uint32_t kEnd = UINT32_MAX;
  struct Link {
    BlockId from;
    uint32_t next;
  };
  struct Marks {
    uint32_t firstLink = kEnd;
    BlockId precedes;    ///< `block_`, if this one has an edge to it.
    Value feeds;         ///< The first scalar of the latest phi with an input from here.
    uint32_t input = 0;  ///< Its place among the inputs of that phi.
  };

  Translator& out_;
  IdVector<BlockId, Marks> marks_;
  Vector<Link> links_;
  Operand phi_;
  Value first_;
  BlockId block_;
  uint32_t predecessorCount_ = 0;
  size_t placedUses_;  ///< How many of the distant uses know their block.
  Vector<Value> values_;
  Vector<BlockId> blocks_;
};

}  // namespace tenon::ll
