// Applies the relocations of x86-64 objects in memory.
#include "tenon/targets/relocator.h"

#include <elf.h>

#include <array>
#include <cstring>

#include "tenon/ir/support/bits.h"
#include "tenon/targets/x86_64/target.h"

namespace tenon::x86_64 {
namespace {

/// `jmp *2(%rip)`, then `ud2`. The address follows.
constexpr std::array<uint8_t, 8> kGatewayJump{0xFF, 0x25, 2, 0, 0, 0, 0x0F, 0x0B};

bool needsGateway(uint32_t type, bool isDefined) {
  return type == R_X86_64_GOTPCRELX || type == R_X86_64_REX_GOTPCRELX ||
         (type == R_X86_64_PLT32 && !isDefined);
}

void writeGateway(std::byte* at, uintptr_t symbol) {
  std::memcpy(at, kGatewayJump.data(), kGatewayJump.size());
  std::memcpy(at + kGatewayJump.size(), &symbol, sizeof symbol);
}

bool applyFixup(const Relocator::Fixup& fixup) {
  const auto put = [&](auto value) {
    std::memcpy(fixup.field, &value, sizeof value);
    return true;
  };
  const auto distanceTo = [&](uintptr_t address) -> int64_t {
    return address + fixup.addend - reinterpret_cast<uintptr_t>(fixup.field);
  };
  const auto reach = [&](uintptr_t address) {
    return fitsSigned(distanceTo(address), 32) && put(static_cast<int32_t>(distanceTo(address)));
  };
  const auto gateway = reinterpret_cast<uintptr_t>(fixup.gateway);
  switch (fixup.type) {
    case R_X86_64_64: return put(fixup.symbol + fixup.addend);
    case R_X86_64_PC64: return put(distanceTo(fixup.symbol));
    case R_X86_64_PC32: return reach(fixup.symbol);
    case R_X86_64_PLT32: return reach(fixup.symbol) || (gateway != 0 && reach(gateway));
    case R_X86_64_GOTPCRELX:
    case R_X86_64_REX_GOTPCRELX: return reach(gateway + kGatewayJump.size());
    default: return false;
  }
}

}  // namespace

const Relocator kRelocator{kGatewayJump.size() + sizeof(uint64_t), needsGateway, writeGateway,
                           applyFixup};

}  // namespace tenon::x86_64
