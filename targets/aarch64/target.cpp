// What AArch64 is, as data: its names, object format, registers and abilities.
#include "tenon/targets/aarch64/target.h"

#include <elf.h>

#include "tenon/targets/aarch64/abi.h"
#include "tenon/targets/aarch64/frame.h"
#include "tenon/targets/aarch64/instructions.h"
#include "tenon/targets/aarch64/selector.h"
#include "tenon/targets/machine_types.h"

namespace tenon::aarch64 {
namespace {

constexpr uint32_t kGuardedControlStack = 1 << 2;  ///< Newer than <elf.h>.

RegisterFile describeRegisters() {
  RegisterFile file{
      .names = {"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10",
                "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
                "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp",  "v0",
                "v1",  "v2",  "v3",  "v4",  "v5",  "v6",  "v7",  "v8",  "v9",  "v10", "v11",
                "v12", "v13", "v14", "v15", "v16", "v17", "v18", "v19", "v20", "v21", "v22",
                "v23", "v24", "v25", "v26", "v27", "v28", "v29", "v30", "v31"},
      .allocatable = RegisterSet::range(x(0), v(31)) - RegisterSet::of({kScratch, kStackPointer}),
      .scratch = kScratch,
      .stackPointer = kStackPointer,
      .framePointer = kFramePointer,
      .linkRegister = kLink,
      .linkerScratch = RegisterSet::of({kScratch, kTailCallTarget}),
      .wordBytes = 8,
      .fewestGeneral = 4};
  for (unsigned number = 0; number < kRegistersPerClass; ++number) {
    file.dwarfNumbers[x(number).index] = number;
    file.dwarfNumbers[v(number).index] = 64 + number;
  }
  return file;
}

bool isConvertible(Type type) { return type == kF16 || isSingleOrDouble(type); }

}  // namespace

Aarch64::Aarch64() {
  platform = {.name = "aarch64",
              .aliases = {"aarch64", "arm64"},
              .gnuTriple = "aarch64-linux-gnu",
              .clangTriple = "aarch64-linux-gnu",
              // Where the processor has SVE, loops are still to be vectorised for NEON.
              .clangFlags = {"-mllvm", "-scalable-vectorization=off"},
              .debianArchitecture = "arm64",
              .qemu = "qemu-aarch64"};
  format = {.machine = EM_AARCH64,
            .absolute32 = R_AARCH64_ABS32,
            .absolute64 = R_AARCH64_ABS64,
            .relative32 = R_AARCH64_PREL32,
            .relative64 = R_AARCH64_PREL64,
            .longestFunction = (128 << 20) - 8,
            .functionAlignment = 4,
            .loopAlignment = 0,
            .instructionBytes = 4,
            .returnAddressColumn = 30,
            .commentPrefix = "//",
            .assemblyPreamble = "\t.arch armv8-a\n",
            .codeMappingSymbol = "$x",
            .poolDirective = ".ltorg",
            .protections = {GNU_PROPERTY_AARCH64_FEATURE_1_AND, GNU_PROPERTY_AARCH64_FEATURE_1_BTI,
                            kGuardedControlStack, GNU_PROPERTY_AARCH64_FEATURE_1_PAC}};
  registers = describeRegisters();
  opcodeNames = {TENON_AARCH64_INSTRUCTIONS(TENON_NAME_OF_ROW)
                     TENON_AARCH64_VECTOR_INSTRUCTIONS(TENON_NAME_OF_ROW)};
  opcodeShapes = kShapes;
  assemblyRow = kInlineAssembly;
  conditionRow = kCset;
  callTargetRow = kBtiCall;
  jumpTargetRow = kBtiJump;
  counting = makeCounters();
  offer(ConventionName::Platform, aapcs64());
  offer(ConventionName::PreserveMost, preserveMost());
  offer(ConventionName::PreserveAll, preserveAll());
  offer(ConventionName::PreserveNone, preserveNone());
  widestCopy = kF128;
  inlineStoreLimit = 16;
  hasScaledIndex = true;
  chainsComparisons = true;
  generalRegisters = 28;
  dialect = cDialect();
}

bool Aarch64::supports(const Instruction& instruction, Type operand, Features /*features*/) const {
  const Type type = instruction.type;
  switch (instruction.opcode) {
    case Opcode::Load:
    case Opcode::Store: return type != kF80;
    case Opcode::AtomicUpdate:
    case Opcode::CompareExchange: return type.isInteger() && type.bits() <= 64;
    case Opcode::Select: return type.bits() <= 64;
    case Opcode::SMulHigh:
    case Opcode::UMulHigh:
    case Opcode::SDiv:
    case Opcode::UDiv:
    case Opcode::SRem:
    case Opcode::URem:
    case Opcode::RotateRight:
    case Opcode::LeadingZeros:
    case Opcode::TrailingZeros:
    case Opcode::BitReverse: return isWord(type);
    case Opcode::Popcount: return isWord(type) && !avoidsFloatRegisters;
    case Opcode::ByteSwap: return isWord(type) || type == kI16;
    case Opcode::Bitcast: return isConvertible(type) || isConvertible(operand);
    case Opcode::FloatHalf: return operand == kF128;
    case Opcode::JoinHalves: return type == kF128;
    case Opcode::FRound: return isSingleOrDouble(type);
    case Opcode::FConvert: return isConvertible(type) && isConvertible(operand);
    default: return isBasicFloatOperation(instruction, operand, kI64);
  }
}

MachineFunction Aarch64::select(const SelectionInput& input) const { return Selector(input).run(); }

std::unique_ptr<tenon::Frame> Aarch64::makeFrame(const MachineFunction& function,
                                                 const Convention& convention) const {
  return std::make_unique<Frame>(function, convention);
}

void Aarch64::invertBranch(Operation& branch) const { branch = inverted(branch); }

}  // namespace tenon::aarch64
