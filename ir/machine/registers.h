// Physical registers, numbered alike on every target: 0 to 31 general, 32 to 63 floating-point.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace tenon {

enum class RegisterClass : uint8_t { General, Float };
inline constexpr unsigned kRegistersPerClass = 32;
inline constexpr unsigned kRegisterCount = 64;

/// An array with one element for each register class.
template <class T>
struct PerClass {
  T general;
  T floating;
  constexpr T& operator[](RegisterClass c) {
    return c == RegisterClass::General ? general : floating;
  }
  constexpr const T& operator[](RegisterClass c) const {
    return c == RegisterClass::General ? general : floating;
  }
  constexpr bool operator==(const PerClass&) const = default;
};

/// The default is "none".
struct Register {
  static constexpr uint8_t kNone = UINT8_MAX;
  uint8_t index = kNone;

  static constexpr Register general(unsigned number) { return {static_cast<uint8_t>(number)}; }
  static constexpr Register floating(unsigned number) {
    return general(number + kRegistersPerClass);
  }

  /// Within its class. Allocators prefer low ones.
  constexpr unsigned number() const { return index % kRegistersPerClass; }
  constexpr bool isFloat() const { return index >= kRegistersPerClass; }
  constexpr RegisterClass registerClass() const {
    return isFloat() ? RegisterClass::Float : RegisterClass::General;
  }
  constexpr explicit operator bool() const { return index != kNone; }
  constexpr bool operator==(const Register&) const = default;
};

struct RegisterSet {
  uint64_t mask = 0;

  /// Skips any that is none.
  static constexpr RegisterSet of(std::initializer_list<Register> registers) {
    RegisterSet set;
    for (const Register member : registers) set.mask |= member ? 1ULL << member.index : 0;
    return set;
  }
  /// Both ends included.
  static constexpr RegisterSet range(Register first, Register last) {
    return {(2ULL << last.index) - (1ULL << first.index)};
  }
  static constexpr RegisterSet all(RegisterClass c) {
    return {0xFFFFFFFFULL << (c == RegisterClass::Float ? kRegistersPerClass : 0)};
  }

  constexpr bool contains(Register member) const { return (mask >> member.index & 1) != 0; }
  constexpr RegisterSet general() const { return *this & all(RegisterClass::General); }
  constexpr bool empty() const { return mask == 0; }
  constexpr unsigned size() const { return std::popcount(mask); }
  /// None if the set is empty.
  constexpr Register lowest() const {
    return empty() ? Register() : Register::general(std::countr_zero(mask));
  }
  constexpr void add(Register member) { mask |= 1ULL << member.index; }
  constexpr void remove(Register member) { mask &= ~(1ULL << member.index); }

  constexpr RegisterSet operator|(RegisterSet other) const { return {mask | other.mask}; }
  constexpr RegisterSet operator&(RegisterSet other) const { return {mask & other.mask}; }
  constexpr RegisterSet operator-(RegisterSet other) const { return {mask & ~other.mask}; }
  constexpr void operator|=(RegisterSet other) { mask |= other.mask; }
  constexpr bool operator==(const RegisterSet&) const = default;

  struct Iterator {
    uint64_t rest;
    constexpr Register operator*() const { return Register::general(std::countr_zero(rest)); }
    constexpr void operator++() { rest &= rest - 1; }
    constexpr bool operator==(const Iterator&) const = default;
  };
  constexpr Iterator begin() const { return {mask}; }
  constexpr Iterator end() const { return {0}; }
};

/// What a target's registers are, whatever the convention.
struct RegisterFile {
  std::array<std::string_view, kRegisterCount> names;  ///< Empty where there is none.
  std::array<uint16_t, kRegisterCount> dwarfNumbers;
  /// All that may ever hold a value: not the stack pointer, nor what expansions use as scratch.
  RegisterSet allocatable;
  /// Those of them that the machine of `--registers` lacks. Outside code still has them.
  RegisterSet absent;
  /// What a larger machine may add to them. Counters::emulateRegisters() keeps those in memory.
  RegisterSet imaginary;
  /// The general registers that common instructions name, so that no machine can lack them.
  RegisterSet implied;
  /// What expansions use, if anything. Between two of them it holds nothing.
  Register scratch;
  Register stackPointer;
  Register framePointer;
  /// None where a call pushes its return address.
  Register linkRegister;
  /// Those that a PLT stub or a veneer may overwrite, so that no convention can preserve them.
  RegisterSet linkerScratch;
  unsigned wordBytes;
  /// The most general registers that one instruction needs at once.
  unsigned fewestGeneral;
  /// Whether the linker may put a stub even between two functions of one module.
  bool hasVeneers = true;
  /// Float registers that may stand in for spill slots. kMove then works between the classes.
  RegisterSet vectorSlots;

  RegisterSet veneerScratch() const { return hasVeneers ? linkerScratch : RegisterSet(); }
};

}  // namespace tenon
