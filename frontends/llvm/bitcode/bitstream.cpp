#include "tenon/frontends/llvm/bitcode/bitstream.h"

namespace tenon::ll::bc {

Block::Block(Place& in, const BlockInfo& info, Extent extent)
    : in_(in),
      info_(info),
      bits_(in, extent.begin, extent.end),
      kind_(extent.code),
      width_(extent.width) {
  if (static_cast<size_t>(kind_) < info.size()) inherited_ = info[static_cast<size_t>(kind_)];
}

bool Block::readStructure(uint64_t id) {
  for (; id == kAbbreviation; id = bits_.fixed(width_)) own_.push_back(readAbbreviation());
  if (id == kEnd) return false;
  if (id != kInnerBlock) {
    startRecord(id);
    return true;
  }
  in_.moveTo(bits_.byte());
  const uint64_t code = bits_.vbr(8), width = bits_.vbr(4);
  if (code >= UINT32_MAX || width < 2 || width > 32) in_.failDamaged("a block starts wrongly");
  bits_.alignToWord();
  const uint64_t length = 32 * bits_.fixed(32);
  inner_ = {BlockCode(code), unsigned(width), bits_.position(), bits_.position() + length};
  bits_.skip(length);
  return true;
}

Abbreviation Block::readAbbreviation() {
  using enum Encoding::Kind;
  enum : uint64_t { kFixed = 1, kVbr, kArray, kChar6, kBlob };
  in_.moveTo(bits_.byte());
  Vector<Encoding> all;
  Abbreviation made;
  bool isSound = true, hasArray = false;
  for (uint64_t left = bits_.vbr(5); left != 0; --left) {
    if (bits_.fixed(1) != 0) {
      all.push_back({Fixed, 0, bits_.vbr(8)});
    } else if (const uint64_t kind = bits_.fixed(3); kind == kFixed || kind == kVbr) {
      const uint64_t width = bits_.vbr(5);
      isSound &= width <= 32 && (kind == kFixed || width != 1);
      all.push_back({kind == kFixed || width == 0 ? Fixed
                     : width == 6                 ? Vbr6
                                                  : Vbr,
                     uint8_t(width)});
    } else if (kind == kChar6) {
      all.push_back({Char6});
    } else {
      isSound &=
          !all.empty() && !hasArray && (kind == kArray ? left == 2 : kind == kBlob && left == 1);
      (kind == kArray ? hasArray : made.hasBlob) = true;
    }
  }
  if (!isSound || all.empty()) in_.failDamaged("an abbreviation is malformed");
  made.code = all.front();
  made.scalars = {all.begin() + 1, all.end() - hasArray};
  if (hasArray) made.element = all.back();
  return made;
}

bool Block::nextRecord() {
  do {
    in_.moveTo(bits_.byte());
    if (!next()) return false;
  } while (inner_.code != BlockCode::None);
  return true;
}

Extent Block::rest() const {
  return {kind_, width_, bits_.position(), bits_.position() + bits_.left()};
}

Operands<uint64_t> Block::operands() {
  operands_.clear();
  readOperands(operands_);
  return {in_, operands_};
}

BlockInfo Block::readInfo() {
  constexpr uint32_t kChooseBlock = 1;
  BlockInfo info;
  inherited_ = {};
  for (uint64_t chosen = UINT64_MAX;;) {
    const bool hasMore = nextRecord();
    if (chosen < info.size()) appendTo(info[chosen], own_);
    if (!hasMore) return info;
    Operands record = operands();
    own_.clear();
    if (code_ == kChooseBlock) chosen = record.take();
  }
}

}  // namespace tenon::ll::bc
