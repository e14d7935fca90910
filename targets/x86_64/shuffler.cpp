#include "tenon/targets/x86_64/shuffler.h"

#include <numeric>

#include "tenon/ir/vectors.h"

namespace tenon::x86_64 {
namespace {

using Input = Shuffler::Input;

/// What `pshufb` makes zero.
constexpr int kZeroByte = 0x80;
/// For `vpermq`: the middle two change places.
constexpr int64_t kMiddleQuadsSwapped = 0b11'01'10'00;

/// Two bits for each of four picks. One that does not matter stays where it is.
int64_t controlOf(std::span<const Pick> picks) {
  int64_t control = 0;
  for (int place = 0; place < 4; ++place)
    control |= (picks[place] == kAnyLane ? place : picks[place] % 4) << 2 * place;
  return control;
}

bool isIdentity(const Picks& picks) {
  return picks.are([](int place) { return place; });
}

/// The 16 picks that both halves of a ymm register follow, each by itself; if there are such.
std::optional<Picks> commonToHalves(const Picks& picks) {
  Picks common(kXmmBytes, kAnyLane);
  const bool agree = picks.all([&](int place, int pick) {
    const auto own = static_cast<Pick>(pick / kYmmBytes * kXmmBytes + pick % kXmmBytes);
    Pick& shared = common[place % kXmmBytes];
    if (shared == kAnyLane) shared = own;
    return shared == own && pick / kXmmBytes % 2 == place / kXmmBytes;
  });
  return agree ? std::optional(common) : std::nullopt;
}

/// The units of `unit` places that `picks` draw on, in order of first use.
std::vector<Pick> distinctAmong(std::span<const Pick> picks, int unit) {
  std::vector<Pick> distinct;
  for (const Pick pick : picks) {
    if (pick != kAnyLane && std::ranges::count(distinct, pick / unit) == 0)
      distinct.push_back(pick / unit);
  }
  return distinct;
}

}  // namespace

bool Shuffler::isZero(Input input) const {
  return input.value && isAllZeros(out_.function_, input.value);
}

/// `picks` may be for one half.
VirtualId Shuffler::bytesConstant(const Picks& picks, auto byteFor) {
  Literal contents{.bytes = static_cast<uint8_t>(width_)};
  for (int place = 0; place < width_; ++place)
    contents.words[place / 8] |=
        static_cast<uint64_t>(byteFor(picks[place % picks.count()]) & UINT8_MAX) << place % 8 * 8;
  return out_.constant(contents);
}

Input Shuffler::shuffle(Input a, Input b, const Picks& picks) {
  if (!picks.uses(0) && picks.uses(1)) return shuffle(b, a, picks.swapped());
  if (isIdentity(picks)) return a;
  if (hasAvx2() && !picks.uses(1)) {
    for (const int size : {8, 4, 2, 1}) {
      const bool isBetter = width_ == kYmmBytes || size < 4;
      if (isBetter && picks.are([&](int place) { return place % size; }))
        return out_.emitPacked(op::Pbroadcastb + std::countr_zero(unsigned(size)), width_,
                               {out_.inRegister(a)}, {.readBytes = unsigned(size)});
    }
  }
  return width_ == kXmmBytes ? inHalves(a, b, picks) : acrossHalves(a, b, picks);
}

// Within halves.

Input Shuffler::inHalves(Input a, Input b, const Picks& picks) {
  if (!picks.uses(1)) return permute(a, picks);
  if (!picks.uses(0)) return permute(b, picks.swapped());
  if (const Outcome shifted = isZero(b) ? shift(a, picks, true) : Outcome()) return *shifted;
  const bool staysInPlace = picks.all([&](int place, int pick) {
    return pick % kXmmBytes == place || (pick >= kXmmBytes && isZero(b));
  });
  if (staysInPlace && (out_.has(op::Blendps) || isZero(b))) return blend(a, b, picks);
  for (const bool swaps : {false, true}) {
    const Picks ordered = swaps ? picks.swapped() : picks;
    const Input first = swaps ? b : a, second = swaps ? a : b;
    Outcome found = unpack(first, second, ordered, kXmmBytes);
    if (!found) found = pack(first, second, ordered, kXmmBytes);
    if (!found && out_.has(op::Palignr)) found = align(first, second, ordered);
    if (found) return *found;
  }
  if (const Outcome found = shuffleDoublewords(a, b, picks)) return *found;
  if (staysInPlace) return blend(a, b, picks);
  if (out_.has(op::Pshufb)) return lookUp(a, b, picks);
  if (const Outcome found = align(a, b, picks)) return *found;
  if (const Outcome found = align(b, a, picks.swapped())) return *found;
  const Input first = permute(a, picks.from(0));
  return blend(first, isZero(b) ? b : permute(b, picks.from(1)), picks);
}

Input Shuffler::permute(Input a, const Picks& picks) {
  if (isIdentity(picks)) return a;
  if (const auto doublewords = picks.inUnits(4))
    return emit(op::Pshufd, {a}, controlOf(*doublewords));
  const auto words = picks.inUnits(2);
  const auto keeps = [&](int half) {
    return words && words->all([&](int place, int pick) {
      return place / 4 == half ? pick == place : pick / 4 != half;
    });
  };
  if (keeps(0) || keeps(1)) return permuteWords(a, *words);
  if (const Outcome found = unpack(a, a, picks, 0)) return *found;
  if (const Outcome found = shift(a, picks, false)) return *found;
  if (out_.has(op::Pshufb)) return lookUp(a, a, picks);
  if (const Outcome found = pack(a, a, picks, 0)) return *found;
  return words ? permuteWords(a, *words) : permuteWithoutPshufb(a, picks);
}

/// `pshufd` brings two doublewords to each quadword, and two more instructions order their words.
Input Shuffler::permuteWords(Input a, const Picks& words) {
  Picks doublewords(4, kAnyLane);
  for (const int half : {0, 1}) {
    const auto needed = distinctAmong(std::span(words).subspan(4 * half, 4), 2);
    if (needed.size() > 2) {
      // Those of one quadword never are.
      const auto inBytes = [&](auto pickFor) {
        return Picks::made(kXmmBytes, [&](int byte) {
          return words[byte / 2] == kAnyLane ? kAnyLane : pickFor(byte, words[byte / 2]);
        });
      };
      const auto ofQuad = [&](int quad) {
        return words.map([&](int, int pick) { return pick / 4 == quad ? pick : kAnyLane; });
      };
      const VirtualId source = out_.inRegister(a);
      const Input low = permuteWords(source, ofQuad(0));
      return blend(low, permuteWords(source, ofQuad(1)),
                   inBytes([](int byte, int word) { return word / 4 * kXmmBytes + byte; }));
    }
    const bool isThere = std::ranges::all_of(needed, [&](Pick each) { return each / 2 == half; });
    for (size_t i = 0; i < needed.size(); ++i)
      doublewords[isThere ? needed[i] : 2 * half + i] = needed[i];
  }
  if (!isIdentity(doublewords)) a = emit(op::Pshufd, {a}, controlOf(doublewords));
  const Picks within = words.map([&](int place, int pick) {
    const int first = place / 4 * 2;
    return 2 * (first + (doublewords[first] != pick / 2)) + pick % 2;
  });
  for (const int half : {0, 1}) {
    if (!within.all([&](int place, int pick) { return place / 4 != half || pick == place; }))
      a = emit(half == 0 ? op::Pshuflw : op::Pshufhw, {a},
               controlOf(std::span(within).subspan(4 * half)));
  }
  return a;
}

/// SSE2 moves single bytes only by making words of them.
Input Shuffler::permuteWithoutPshufb(Input a, const Picks& picks) {
  const VirtualId source = out_.inRegister(a);
  const auto wordsFor = [&](auto byteOfWord) {
    return Picks::made(kXmmBytes, [&](int place) {
      const int byte = byteOfWord(place / 2);
      return byte == kAnyLane ? kAnyLane : 2 * byte + place % 2;
    });
  };
  const auto widened = [&](const Picks& words, int half, VirtualId filler) -> Input {
    return words.uses(half) ? emit(half == 0 ? op::Punpcklbw : op::Punpckhbw, {source, filler})
                            : source;
  };
  if (picks.all([&](int place, int pick) {
        return picks[place ^ 1] == pick || picks[place ^ 1] == kAnyLane;
      })) {
    const Picks words =
        wordsFor([&](int word) { return std::max(picks[2 * word], picks[2 * word + 1]); });
    const Input low = widened(words, 0, source);
    return inHalves(low, widened(words, 1, source), words);
  }
  const VirtualId zero = out_.repeating(0, width_);
  const Picks every = picks.map([](int, int pick) { return 2 * pick; });
  const std::array sources{widened(every, 0, zero), widened(every, 1, zero)};
  const auto half = [&](int which) -> Input {
    const Picks words = wordsFor([&](int word) { return picks[8 * which + word]; });
    return words.uses(0) || words.uses(1) ? inHalves(sources[0], sources[1], words) : zero;
  };
  const Input low = half(0);
  return emit(op::Packuswb, {low, half(1)});
}

/// If it `fillsZeros`, what is shifted in is picked from the second source.
Shuffler::Outcome Shuffler::shift(Input a, const Picks& picks, bool fillsZeros) {
  constexpr std::array<std::array<MachineOpcode, 2>, 4> kRows{{{op::PsllwImm, op::PsrlwImm},
                                                               {op::PslldImm, op::PsrldImm},
                                                               {op::PsllqImm, op::PsrlqImm},
                                                               {op::Pslldq, op::Psrldq}}};
  const int start = picks.from(0).firstPlace();
  const int distance = picks[start] - start;
  for (int size = 2; const auto& rows : kRows) {
    const bool isShift = distance != 0 && picks.all([&](int place, int pick) {
      const int source = place % size + distance;
      return source >= 0 && source < size ? pick == place + distance
                                          : fillsZeros && pick >= kXmmBytes;
    });
    if (isShift)
      return emit(rows[distance > 0], {a}, std::abs(distance) * (size == kXmmBytes ? 1 : 8));
    size *= 2;
  }
  return {};
}

/// The picks of `b` start at `second`.
Shuffler::Outcome Shuffler::unpack(Input a, Input b, const Picks& picks, int second) {
  for (int row = 0; row < 8; ++row) {
    const int size = 1 << row % 4;
    const bool matches = picks.all([&](int place, int pick) {
      const int source = place / size % 2;
      if (second != 0 && isZero(source == 0 ? a : b)) return pick / kXmmBytes == source;
      return pick == source * second + row / 4 * 8 + place / (2 * size) * size + place % size;
    });
    if (matches && second == 0) a = b = out_.inRegister(a);
    if (matches) return emit(op::Punpcklbw + row, {a, b});
  }
  return {};
}

/// `shufps` takes two of its first source and then two of its second. No case needs more than two.
Shuffler::Outcome Shuffler::shuffleDoublewords(Input a, Input b, const Picks& bytes) {
  const auto units = bytes.inUnits(4);
  if (!units) return {};
  Picks picks = *units;
  const auto isOrdered = [](const Picks& each) {
    return each.all([](int place, int pick) { return pick / 4 == place / 2; });
  };
  if (isOrdered(picks.swapped()) || distinctAmong(picks.from(1), 1).size() > 2) {
    std::swap(a, b);
    picks = picks.swapped();
  }
  if (isOrdered(picks)) return emit(op::Shufps, {a, b}, controlOf(picks));
  std::array needed{distinctAmong(picks.from(0), 1), distinctAmong(picks.from(1), 1)};
  if (needed[0].size() <= 2) {
    for (auto& each : needed) each.resize(2, kAnyLane);
    const VirtualId both =
        emit(op::Shufps, {a, b},
             controlOf(std::array{needed[0][0], needed[0][1], needed[1][0], needed[1][1]}));
    return emit(op::Pshufd, {both}, controlOf(picks.map([&](int, int pick) {
                  return pick / 4 * 2 + (needed[pick / 4][0] != pick % 4);
                })));
  }
  // The lone one of `b` first joins its neighbour.
  const int lone = picks.from(1).firstPlace();
  const VirtualId source = out_.inRegister(a);
  const VirtualId pair =
      emit(op::Shufps, {b, source},
           controlOf(std::array{picks[lone], kAnyLane, picks[lone ^ 1], kAnyLane}));
  picks[lone] = 0;
  picks[lone ^ 1] = 2;
  return lone < 2 ? emit(op::Shufps, {pair, source}, controlOf(picks))
                  : emit(op::Shufps, {source, pair}, controlOf(picks));
}

/// The end of `a` and the start of `b`.
Shuffler::Outcome Shuffler::align(Input a, Input b, const Picks& picks) {
  const int distance = picks[picks.firstPlace()] - picks.firstPlace();
  if (distance <= 0 || distance >= kXmmBytes ||
      !picks.are([&](int place) { return place + distance; }))
    return {};
  if (out_.has(op::Palignr)) return emit(op::Palignr, {b, a}, distance);
  const VirtualId low = emit(op::Psrldq, {a}, distance);
  return emit(op::Por, {low, emit(op::Pslldq, {b}, kXmmBytes - distance)});
}

/// What to pack in place of `input`, if its lanes already fit half their size, or are clamped to
/// that.
std::optional<Value> Shuffler::withinRange(Input input, int bytes, bool isSigned) const {
  const Function& function = out_.function_;
  Value value = input.value;
  if (value && function[value].is(Opcode::Bitcast)) value = function[value].operands[0];
  const unsigned bits = 8 * bytes;
  if (!value || !function.typeOf(value).isVector() ||
      function.typeOf(value).lane() != Type::integer(2 * bits))
    return {};
  if (const Value source = unclamped(function, value, bits, isSigned))
    return out_.isInThisBlock(source) || !function[source].is(Opcode::Load) ? source : value;
  const bool fits =
      isSigned ? knownSignBits(function, value) > bits : knownLeadingZeros(function, value) >= bits;
  return fits ? std::optional(value) : std::nullopt;
}

/// Every other byte or word of both. The packs saturate, so each lane is first made to fit.
Shuffler::Outcome Shuffler::pack(Input a, Input b, const Picks& picks, int second) {
  for (const int bytes : {1, 2}) {
    for (const int phase : {0, 1}) {
      if (!picks.are([&](int place) {
            return place / 8 * second + (place % 8 / bytes * 2 + phase) * bytes + place % bytes;
          }))
        continue;
      const std::array rows{bytes == 1 ? op::Packuswb : op::Packusdw,
                            bytes == 1 ? op::Packsswb : op::Packssdw};
      for (const bool isSigned : {true, false}) {
        const auto first = withinRange(a, bytes, isSigned), last = withinRange(b, bytes, isSigned);
        if (phase == 0 && first && last && out_.has(rows[isSigned]))
          return emit(rows[isSigned], {out_.use(*first), out_.use(*last)});
      }
      const bool isSigned = !out_.has(rows[0]);
      const auto fitted = [&](Input each) -> Input {
        if (isSigned)
          return emit(op::PsradImm, {phase == 0 ? emit(op::PslldImm, {each}, 16) : each}, 16);
        if (phase == 1) return emit(bytes == 1 ? op::PsrlwImm : op::PsrldImm, {each}, 8 * bytes);
        return emit(op::Pand,
                    {out_.repeating(repeated(lowMask(8 * bytes), 16 * bytes), width_), each});
      };
      const Input first = fitted(a);
      return emit(rows[isSigned], {first, second == 0 ? first : fitted(b)});
    }
  }
  return {};
}

// Whole registers.

/// Each byte stays in its place, so only its source counts.
Input Shuffler::blend(Input a, Input b, const Picks& picks) {
  const Picks sources = Picks::made(width_, [&](int place) {
    const int pick = picks[place % picks.count()];
    return pick == kAnyLane ? kAnyLane : pick / picks.count() * width_ + place;
  });
  const auto bitsFor = [](const Picks& units) {
    int64_t bits = 0;
    for (int place = 0; place < units.count(); ++place)
      bits |= int64_t{units[place] >= units.count()} << place;
    return bits;
  };
  if (out_.has(op::Blendps)) {
    if (const auto units = sources.inUnits(4)) return emit(op::Blendps, {a, b}, bitsFor(*units));
    const auto common = width_ == kXmmBytes ? sources : commonToHalves(sources);
    if (const auto units = common ? common->inUnits(2) : std::nullopt)
      return emit(op::Pblendw, {a, b}, bitsFor(*units));
  }
  return out_.emitBlend(bytesConstant(sources, [&](int pick) { return pick < width_ ? -1 : 0; }), a,
                        b, kI8, width_);
}

/// By `pshufb`, which moves nothing between halves.
Input Shuffler::lookUp(Input a, Input b, const Picks& picks) {
  const auto from = [&](Input source, int which) {
    return emit(op::Pshufb, {source, bytesConstant(picks.from(which), [](int pick) {
                               return pick == kAnyLane ? kZeroByte : pick % kXmmBytes;
                             })});
  };
  const VirtualId first = from(a, 0);
  return picks.uses(1) && !isZero(b) ? emit(op::Por, {first, from(b, 1)}) : first;
}

Input Shuffler::halfOf(Input vector, int half) {
  if (half == 0) return out_.inRegister(vector);
  return out_.emitPacked(op::Extractf128, kYmmBytes, {vector}, {1, 0, out_.temporary(kF128)});
}

VirtualId Shuffler::join(Input low, Input high) {
  return out_.emitPacked(op::Insertf128, kYmmBytes, {out_.inRegister(low), high}, {1, kXmmBytes});
}

/// The four halves of `a` and `b` are numbered from 0. kAnyLane is any of them.
Input Shuffler::arrangeHalves(Input a, Input b, int low, int high) {
  if (low == kAnyLane) low = high & 2;
  if (high == kAnyLane) high = low | 1;
  const auto sourceOf = [&](int half) { return half < 2 ? a : b; };
  if (low % 2 == 0 && high == low + 1) return sourceOf(low);
  if (low % 2 == 0 && high % 2 == 0) return join(sourceOf(low), out_.inRegister(sourceOf(high)));
  const std::array sources{out_.inRegister(sourceOf(low)), out_.inRegister(sourceOf(high))};
  if (low % 2 == 0) return emit(op::Blendps, {sources[0], sources[1]}, 0xF0);
  return emit(op::Perm2f128, {sources[0], sources[1]}, 1 | (2 + high % 2) << 4);
}

Input Shuffler::halfOfResult(Input a, Input b, const Picks& picks, int half) {
  Shuffler narrow(out_, kXmmBytes);
  const Picks wanted(picks.begin() + half * kXmmBytes, picks.begin() + (half + 1) * kXmmBytes);
  const std::vector<Pick> halves = distinctAmong(wanted, kXmmBytes);
  if (halves.empty()) return out_.repeating(0, kXmmBytes);
  const auto ofPair = [&](size_t first) {
    const int x = halves[first], y = halves[std::min(first + 1, halves.size() - 1)];
    const Picks own = wanted.map([&](int, int pick) {
      return pick / kXmmBytes == x   ? pick % kXmmBytes
             : pick / kXmmBytes == y ? kXmmBytes + pick % kXmmBytes
                                     : kAnyLane;
    });
    const Input low = halfOf(x < 2 ? a : b, x % 2);
    return narrow.shuffle(low, x == y ? low : halfOf(y < 2 ? a : b, y % 2), own);
  };
  const Input first = ofPair(0);
  if (halves.size() <= 2) return first;
  return narrow.shuffle(first, ofPair(2), wanted.map([&](int place, int pick) {
    return place + (pick / kXmmBytes == halves[0] || pick / kXmmBytes == halves[1] ? 0 : kXmmBytes);
  }));
}

Input Shuffler::shuffleToHalf(Input a, Input b, const Picks& picks) {
  if (distinctAmong(picks, kXmmBytes).size() > 1 && hasAvx2() && !picks.uses(1) && picks.inUnits(8))
    return shuffle(a, b, picks);
  return halfOfResult(a, b, picks, 0);
}

Shuffler::Outcome Shuffler::permuteAcrossHalves(Input a, const Picks& picks) {
  if (const auto quads = picks.inUnits(8)) return emit(op::Permq, {a}, controlOf(*quads));
  const auto doublewords = picks.inUnits(4);
  if (!doublewords) return {};
  const Picks indices = Picks::made(
      width_, [&](int place) { return place % 4 == 0 ? (*doublewords)[place / 4] : 0; });
  return emit(op::Permd, {bytesConstant(indices, [](int pick) { return std::max(pick, 0); }), a});
}

/// Packs and unpacks work on each half by itself. So `vpermq` follows the one and precedes the
/// other.
Shuffler::Outcome Shuffler::withQuadsReordered(Input a, Input b, const Picks& picks) {
  const auto reordered = [](int byte) { return (byte & ~24) | (byte & 8) << 1 | (byte & 16) >> 1; };
  const auto reorder = [&](Input each) {
    return isZero(each) ? each : emit(op::Permq, {each}, kMiddleQuadsSwapped);
  };
  if (const auto before =
          commonToHalves(Picks::made(width_, [&](int place) { return picks[reordered(place)]; })))
    return reorder(inHalves(a, b, *before));
  const auto after = commonToHalves(picks.map([&](int, int pick) { return reordered(pick); }));
  if (!after) return {};
  const Input first = reorder(a);
  return inHalves(first, picks.uses(1) ? reorder(b) : first, *after);
}

Input Shuffler::acrossHalves(Input a, Input b, const Picks& picks) {
  if (const auto halves = picks.inUnits(kXmmBytes))
    return arrangeHalves(a, b, (*halves)[0], (*halves)[1]);
  const bool staysInPlace =
      picks.all([](int place, int pick) { return pick % kYmmBytes == place; });
  if (staysInPlace && (hasAvx2() || picks.inUnits(4))) return blend(a, b, picks);
  const auto common = commonToHalves(picks);
  if (!hasAvx2()) {
    const auto units = common ? common->inUnits(4) : std::nullopt;
    if (units && !picks.uses(1))
      return emit(op::Shufps, {out_.inRegister(a), out_.inRegister(a)}, controlOf(*units));
    const Input low = halfOfResult(a, b, picks, 0);
    return join(low, halfOfResult(a, b, picks, 1));
  }
  if (common) return inHalves(a, b, *common);
  if (const Outcome found = picks.uses(1) ? Outcome() : permuteAcrossHalves(a, picks))
    return *found;
  if (picks.all([](int place, int pick) { return pick / kXmmBytes % 2 == place / kXmmBytes; }))
    return lookUp(a, b, picks);
  if (const Outcome found = withQuadsReordered(a, b, picks)) return *found;

  // If each half of the result draws on two halves at most, those can be brought to it first.
  std::array<std::vector<Pick>, 2> needed;
  for (const int half : {0, 1})
    needed[half] = distinctAmong(std::span(picks).subspan(half * kXmmBytes, kXmmBytes), kXmmBytes);
  if (needed[0].size() > 2 || needed[1].size() > 2 || (picks.uses(1) && picks.inUnits(4))) {
    const Input first = shuffle(a, a, picks.from(0));
    return blend(first, shuffle(b, b, picks.from(1)), picks);
  }
  for (auto& each : needed) {
    std::ranges::sort(each);
    each.resize(2, kAnyLane);
  }
  const Input first = arrangeHalves(a, b, needed[0][0], needed[1][0]);
  const bool needsSecond = needed[0][1] != kAnyLane || needed[1][1] != kAnyLane;
  return shuffle(first, needsSecond ? arrangeHalves(a, b, needed[0][1], needed[1][1]) : first,
                 picks.map([&](int place, int pick) {
                   const int half = place / kXmmBytes;
                   return (pick / kXmmBytes != needed[half][0]) * kYmmBytes + half * kXmmBytes +
                          pick % kXmmBytes;
                 }));
}

}  // namespace tenon::x86_64
