// What ARM is, as data: its names, object format, registers and abilities.
#include "tenon/targets/arm/target.h"

#include <elf.h>

#include "tenon/targets/arm/abi.h"
#include "tenon/targets/arm/frame.h"
#include "tenon/targets/arm/instructions.h"
#include "tenon/targets/machine_types.h"

namespace tenon::arm {
namespace {

RegisterFile registerFile() {
  constexpr unsigned kDwarfD0 = 256;
  RegisterFile file{.allocatable = RegisterSet::range(r(0), kFp) | RegisterSet::of({kLr}) |
                                   RegisterSet::range(d(0), d(15)),
                    .scratch = kIp,
                    .stackPointer = kSp,
                    .framePointer = kFp,
                    .linkRegister = kLr,
                    .linkerScratch = RegisterSet::of({kIp}),
                    .wordBytes = kWordBytes,
                    .fewestGeneral = kArgumentRegisterCount + 1};
  for (unsigned n = 0; n < kGeneralNames.size(); ++n) {
    file.names[r(n).index] = kGeneralNames[n];
    file.names[d(n).index] = kFloatNames[n];
    file.dwarfNumbers[r(n).index] = n;
    file.dwarfNumbers[d(n).index] = kDwarfD0 + n;
  }
  return file;
}

}  // namespace

ArmTarget::ArmTarget() {
  platform = {.name = "arm",
              .aliases = {"armhf", "arm32", "armv7", "armv7a", "armv7l", "thumbv7"},
              .gnuTriple = "arm-linux-gnueabihf",
              .clangTriple = "armv7-unknown-linux-gnueabihf",
              .clangFlags = {"-marm", "-mfpu=vfpv3-d16", "-meabi", "gnu"},
              .debianArchitecture = "armhf",
              .qemu = "qemu-arm"};
  format = {.machine = EM_ARM,
            .flags = EF_ARM_EABI_VER5,
            .hasExplicitAddends = false,
            .absolute32 = R_ARM_ABS32,
            .absolute64 = 0,
            .relative32 = R_ARM_REL32,
            .relative64 = 0,
            .threadOffset = R_ARM_TLS_LDO32,
            .threadOffsetOperator = "(tlsldo)",
            .longestFunction = (32 << 20) - kPcBias,
            .functionAlignment = kWordBytes,
            .loopAlignment = 0,
            .instructionBytes = 2,
            .returnAddressColumn = kLr.number(),
            .commentPrefix = "@",
            .assemblyPreamble = preamble_,
            .hasEhFrame = false,
            .codeMappingSymbol = "$a",
            .poolDirective = ".ltorg",
            .modeDirectives = "\t.syntax unified\n\t.arm\n",
            .impliedSymbols = "__aeabi_unwind_cpp_pr0 __aeabi_unwind_cpp_pr1"};
  registers = registerFile();
  opcodeNames = {TENON_ARM_INSTRUCTIONS(TENON_NAME_OF_ROW)};
  opcodeShapes = kShapes;
  assemblyRow = kInlineAssembly;
  counting = makeCounters();
  offer(ConventionName::Platform, hardFloat());
  offer(ConventionName::SoftFloat, softFloat());
  widestCopy = kI32;
  hasScaledIndex = true;
  generalRegisters = 13;
  dialect = cDialect();
  hasSoftFloatHelpers = true;
}

bool ArmTarget::supports(const Instruction& instruction, Type operand,
                         Features /*features*/) const {
  using enum Opcode;
  const Type type = instruction.type;
  // VFP traps on an address that is not a multiple of 4; ldr, ldrh and their stores do not.
  const auto canAccess = [&](Type accessed) {
    return accessed.isInteger() ||
           (isSingleOrDouble(accessed) && instruction.access().alignmentLog2 >= 2);
  };
  switch (instruction.opcode) {
    case Load:
    case Store: return canAccess(type);
    case SMulHigh:
    case UMulHigh:
    case RotateRight:
    case LeadingZeros:
    case TrailingZeros:
    case BitReverse: return type == kI32;
    case ByteSwap: return type == kI32 || type == kI16;
    case AtomicUpdate: return true;
    case FMulAdd: return isSingleOrDouble(type) && instruction.detail != kFused;  // As vmla is not.
    case Select: return isSingleOrDouble(type);
    case Bitcast: return type.bits() == 32;
    case FloatHalf: return operand == kF64;
    case JoinHalves: return type == kF64;
    default: return isBasicFloatOperation(instruction, operand, kI32);
  }
}

std::optional<Capabilities::Helper> ArmTarget::ownHelper(const Instruction& instruction,
                                                         Type operand) const {
  return eabiHelper(instruction, operand);
}

std::unique_ptr<Frame> ArmTarget::makeFrame(const MachineFunction& function,
                                            const Convention& convention) const {
  return std::make_unique<ArmFrame>(function, convention);
}

}  // namespace tenon::arm
