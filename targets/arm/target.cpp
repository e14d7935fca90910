// Describes the target: its platform, its registers, the conventions of AAPCS32, and what it
// selects without the legaliser's help.
#include "tenon/targets/arm/target.h"

#include <elf.h>

#include "tenon/targets/arm/frame.h"
#include "tenon/targets/arm/instructions.h"
#include "tenon/targets/machine_types.h"

namespace tenon::arm {
namespace {

RegisterFile registerFile() {
  constexpr unsigned kDwarfD0 = 256;
  RegisterFile file{.allocatable = RegisterSet::range(r(0), kFp) | RegisterSet::of({kLr}) |
                                   RegisterSet::range(d(0), d(15)),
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

/// The base standard, which passes floats in general registers.
Convention softFloat() {
  const std::vector<Register> general{r(0), r(1), r(2), r(3)};
  return {.name = "aapcs",
          .arguments = {general},
          .results = {general},
          .preserved = RegisterSet::range(r(4), kFp) | RegisterSet::range(d(8), d(15)),
          .composites = CompositeRule::Aapcs32,
          .wordBytes = kWordBytes,
          .stackAlignment = 8,
          .tailCallTarget = kIp};
}

Convention hardFloat() {
  Convention convention = softFloat();
  convention.name = "aapcs-vfp";
  convention.arguments.floating = {d(0), d(1), d(2), d(3), d(4), d(5), d(6), d(7)};
  convention.results.floating = convention.arguments.floating;
  convention.packsFloatHalves = true;
  convention.softFloats = SoftFloats::OfVariadicFunctions;
  return convention;
}

}  // namespace

const Target& target() {
  static const ArmTarget instance;
  return instance;
}

ArmTarget::ArmTarget() {
  platform = {.name = "arm",
              .aliases = {"armhf", "arm32", "armv7", "armv7a", "armv7l", "thumbv7"},
              .gnuTriple = "arm-linux-gnueabihf",
              .clangTriple = "armv7-unknown-linux-gnueabihf",
              .clangFlags = {"-marm", "-mfpu=vfpv3-d16"},
              .debianArchitecture = "armhf",
              .qemu = "qemu-arm"};
  format = {.machine = EM_ARM,
            .flags = EF_ARM_EABI_VER5,
            .hasExplicitAddends = false,
            .absolute32 = R_ARM_ABS32,
            .absolute64 = 0,
            .relative32 = R_ARM_REL32,
            .relative64 = 0,
            .functionAlignment = kWordBytes,
            .loopAlignment = 0,
            .instructionBytes = 2,
            .returnAddressColumn = kLr.number(),
            .commentPrefix = "@",
            .assemblyPreamble = preamble_,
            .hasEhFrame = false};
  registers = registerFile();
  opcodeNames = {TENON_ARM_INSTRUCTIONS(TENON_NAME_OF_ROW)};
  offer(ConventionName::Platform, hardFloat());
  offer(ConventionName::SoftFloat, softFloat());
  widestCopy = kI32;
  hasScaledIndex = true;
  generalRegisters = 13;
  usesEabiHelpers = true;
}

bool ArmTarget::supports(const Instruction& instruction, Type operand) const {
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
    case Select:
    case FAdd:
    case FSub:
    case FMul:
    case FDiv:
    case FMulAdd:
    case FNeg:
    case FAbs:
    case FSqrt: return isSingleOrDouble(type);
    case FCompare: return isSingleOrDouble(operand);
    case FConvert: return isSingleOrDouble(type) && isSingleOrDouble(operand);
    case Bitcast: return type.bits() == 32;
    case FloatHalf: return operand == kF64;
    case JoinHalves: return type == kF64;
    case SignedToFloat:
    case UnsignedToFloat: return isSingleOrDouble(type) && operand == kI32;
    case FloatToSigned:
    case FloatToUnsigned: return isSingleOrDouble(operand) && type == kI32;
    default: return false;
  }
}

std::unique_ptr<Frame> ArmTarget::makeFrame(const MachineFunction& function,
                                            const Convention& convention) const {
  return std::make_unique<ArmFrame>(function, convention);
}

void ArmTarget::invertBranch(Operation& branch) const {
  setCondition(branch, negated(conditionOf(branch)));
}

}  // namespace tenon::arm
