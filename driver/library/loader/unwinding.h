// Tells libgcc's unwinder of loaded code.
#pragma once

#include <cstddef>
#include <span>

namespace tenon {

/// The unwinder knows of `table` for as long as this lives.
class UnwindRegistration {
 public:
  /// `table` is an .eh_frame that a zero ends; or on ARM, the index of the section `code`.
  UnwindRegistration(std::span<std::byte> table, std::span<const std::byte> code);
  UnwindRegistration(const UnwindRegistration&) = delete;
  UnwindRegistration& operator=(const UnwindRegistration&) = delete;
  ~UnwindRegistration();

  /// False on ARM if Tenon follows the C library in the dynamic linker's search, as after dlopen().
  bool reachesUnwinder() const;

 private:
  std::span<std::byte> table_;
  [[maybe_unused]] std::span<const std::byte> code_;
};

}  // namespace tenon
