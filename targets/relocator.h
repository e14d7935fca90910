// What a loader must know of a target to link its objects in memory: a table of its relocations,
// and the code of a stub.
//
// A symbol that may be out of reach gets a cell beside the code, which holds its address as a GOT
// entry would, and a stub that jumps through the cell as a PLT entry would.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace tenon {

/// Where the bits of a number go, in an instruction or in data.
struct RelocatedField {
  struct Run {
    uint8_t count = 0;
    uint8_t position = 0;
  };
  enum Flags : uint8_t {
    kSigned = 1,    ///< The number must fit as a signed one.
    kUnsigned = 2,  ///< Or as an unsigned one.
    kAligned = 4,   ///< The bits that `shift` drops must be zero.
    kRounded = 8,   ///< Another field adds those bits, as a signed number.
  };

  std::array<Run, 8> runs;  ///< For the number's bits, from bit `shift` up.
  uint8_t flags = 0;
  uint8_t shift = 0;

  /// A whole field of data.
  static constexpr RelocatedField word(uint8_t bits, uint8_t flags = 0) {
    return {{{{bits, 0}}}, flags};
  }

  bool holds(int64_t number) const;
  void write(std::byte* at, int64_t number) const;
  /// The addend that an assembler has left there.
  int64_t read(const std::byte* at) const;
};

/// In the ABIs' notation, S is the symbol, A the addend and P the place that is relocated.
struct RelocationRule {
  enum class Formula : uint8_t {
    Absolute,  ///< S + A
    Relative,  ///< S + A - P
    Page,      ///< The same, between the starts of their pages of 4 KiB.
    Paired,    ///< The value of the relocation at S.
    Add,       ///< What the field holds, + S + A
    Subtract,  ///< What the field holds, - S - A
  };
  /// What stands for S.
  enum class Via : uint8_t {
    Symbol,
    Cell,
    Stub,  ///< Only if the field cannot reach the symbol.
  };

  uint32_t type;
  Formula formula;
  RelocatedField field;
  Via via = Via::Symbol;
  RelocatedField second{};  ///< Of a pair of instructions that has one relocation.

  /// For any formula but Paired.
  intptr_t valueAt(const std::byte* place, uintptr_t symbol, intptr_t addend) const;
  /// False, and writes nothing, if the value does not fit.
  bool write(std::byte* place, intptr_t value) const;
};

struct Relocator {
  struct StubRelocation {
    uint32_t offset;
    uint32_t type;
    int32_t addend = 0;
  };
  static constexpr size_t kStubBytes = 16;

  std::span<const RelocationRule> rules;
  /// It changes no register outside RegisterFile::linkerScratch.
  std::array<uint32_t, kStubBytes / 4> stub;
  std::span<const StubRelocation> stubRelocations;  ///< Against its cell.

  /// Null for a type that cannot be loaded.
  const RelocationRule* ruleFor(uint32_t type) const;
  /// `cell` is within 2 GiB.
  void writeStub(std::byte* at, const std::byte* cell) const;
};

}  // namespace tenon
