// What RV64GC is, as data: its names, object format, registers and abilities.
#include "tenon/targets/riscv64/target.h"

#include <elf.h>

#include "tenon/targets/machine_types.h"
#include "tenon/targets/riscv64/abi.h"
#include "tenon/targets/riscv64/instructions.h"

namespace tenon::riscv64 {
namespace {

RegisterFile describeRegisters() {
  constexpr RegisterSet kKept =
      RegisterSet::of({kZero, kStackPointer, kGlobalPointer, kThreadPointer, kScratch});
  RegisterFile file{.names = kRegisterNames,
                    .allocatable = RegisterSet{UINT64_MAX} - kKept,
                    .scratch = kScratch,
                    .stackPointer = kStackPointer,
                    .framePointer = kFramePointer,
                    .linkRegister = kLink,
                    .linkerScratch = RegisterSet::of({x(5), x(6), x(7), x(28)}),
                    .wordBytes = 8,
                    .fewestGeneral = 4,
                    .hasVeneers = false};
  for (unsigned number = 0; number < kRegistersPerClass; ++number) {
    file.dwarfNumbers[x(number).index] = number;
    file.dwarfNumbers[f(number).index] = kRegistersPerClass + number;
  }
  return file;
}

}  // namespace

Riscv64::Riscv64() {
  platform = {.name = "riscv64",
              .aliases = {"rv64", "rv64gc", "riscv64gc"},
              .gnuTriple = "riscv64-linux-gnu",
              .clangTriple = "riscv64-linux-gnu",
              .debianArchitecture = "riscv64",
              .qemu = "qemu-riscv64"};
  // Distances within a function are final, so the linker is not asked to relax anything.
  format = {
      .machine = EM_RISCV,
      .flags = EF_RISCV_RVC | EF_RISCV_FLOAT_ABI_DOUBLE,
      .absolute32 = R_RISCV_32,
      .absolute64 = R_RISCV_64,
      .relative32 = R_RISCV_32_PCREL,
      .relative64 = 0,
      .add64 = R_RISCV_ADD64,
      .subtract64 = R_RISCV_SUB64,
      .functionAlignment = 2,
      .loopAlignment = 0,
      .instructionBytes = 2,
      .returnAddressColumn = hardwareNumberOf(kLink),
      .commentPrefix = "#",
      .assemblyPreamble = "\t.attribute arch, \"rv64gc\"\n\t.option pic\n\t.option norelax\n"};
  registers = describeRegisters();
  opcodeNames = {TENON_RISCV64_INSTRUCTIONS(TENON_NAME_OF_ROW)};
  opcodeShapes = kShapes;
  assemblyRow = kInlineAssembly;
  counting = makeCounters();
  offer(ConventionName::Platform, lp64d());
  narrowestAtomic = kI32;
  generalRegisters = 26;
  dialect = cDialect();
  roundsByConverting = true;
  hasHalfHelpers = false;
}

bool Riscv64::supports(const Instruction& instruction, Type operand, Features features) const {
  using enum Opcode;
  const Type type = instruction.type;
  switch (instruction.opcode) {
    case Load:
    case Store:  // A misaligned access may trap to the kernel, which is far slower than bytes.
      return (type.isInteger() || isSingleOrDouble(type)) &&
             1U << instruction.access().alignmentLog2 >= type.bytes();
    case AtomicUpdate: return instruction.immediate != static_cast<int>(AtomicOperation::Sub);
    case SMulHigh:
    case UMulHigh: return type == kI64;
    case SDiv:
    case UDiv:
    case SRem:
    case URem: return isWord(type);
    case Popcount:
    case LeadingZeros:
    case TrailingZeros:
    case RotateRight: return isWord(type) && (features & kZbb) != 0;
    case ByteSwap: return type == kI64 && (features & kZbb) != 0;
    case Bitcast: return isSingleOrDouble(type) || isSingleOrDouble(operand);
    case FRound:  // The conversions that do it would raise the exception that nearbyint must not.
      return isSingleOrDouble(type) && instruction.detail < static_cast<uint8_t>(Rounding::Current);
    case Select: return isSingleOrDouble(type);
    default: return isBasicFloatOperation(instruction, operand, kI64);
  }
}

}  // namespace tenon::riscv64
