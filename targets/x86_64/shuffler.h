// Finds instructions for any shuffle of the bytes of two registers.
//
// It tries the single instructions first. What none of them does is split: by source, and then
// blended; or, for ymm registers, into moves between their halves and moves within them.
#pragma once

#include "tenon/targets/select/picks.h"
#include "tenon/targets/x86_64/selector.h"

namespace tenon::x86_64 {

class Shuffler {
 public:
  using Input = Selector::Input;

  Shuffler(Selector& selector, unsigned width) : out_(selector), width_(width) {}

  /// `picks` are of bytes.
  Input shuffle(Input a, Input b, const Picks& picks);
  /// Where only the low half of a ymm result is wanted, as an xmm.
  Input shuffleToHalf(Input a, Input b, const Picks& picks);
  Input halfOf(Input vector, int half);
  VirtualId join(Input low, Input high);

 private:
  using Outcome = std::optional<Input>;

  VirtualId emit(MachineOpcode opcode, std::initializer_list<Input> inputs, int64_t immediate = 0) {
    return out_.emitPacked(opcode, width_, inputs, immediate);
  }
  VirtualId bytesConstant(const Picks& picks, auto byteFor);
  bool isZero(Input input) const;
  bool hasAvx2() const { return out_.has(op::Permq); }

  // These take 16 picks, and do the same in each half of a ymm register.
  Input inHalves(Input a, Input b, const Picks& picks);
  Input permute(Input a, const Picks& picks);
  Input permuteWords(Input a, const Picks& words);
  Input permuteWithoutPshufb(Input a, const Picks& picks);
  Outcome shift(Input a, const Picks& picks, bool fillsZeros);
  Outcome unpack(Input a, Input b, const Picks& picks, int second);
  Outcome shuffleDoublewords(Input a, Input b, const Picks& picks);
  Outcome align(Input a, Input b, const Picks& picks);
  Outcome pack(Input a, Input b, const Picks& picks, int second);
  std::optional<Value> withinRange(Input input, int bytes, bool isSigned) const;

  // These take as many as the register has bytes.
  Input blend(Input a, Input b, const Picks& picks);
  Input lookUp(Input a, Input b, const Picks& picks);
  Input acrossHalves(Input a, Input b, const Picks& picks);
  Outcome permuteAcrossHalves(Input a, const Picks& picks);
  Outcome withQuadsReordered(Input a, Input b, const Picks& picks);
  Input arrangeHalves(Input a, Input b, int low, int high);
  Input halfOfResult(Input a, Input b, const Picks& picks, int half);

  Selector& out_;
  const int width_;
};

}  // namespace tenon::x86_64
