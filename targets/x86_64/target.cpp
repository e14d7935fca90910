#include "tenon/targets/x86_64/target.h"

#include "tenon/targets/machine_types.h"
#include "tenon/targets/x86_64/abi.h"
#include "tenon/targets/x86_64/frame.h"
#include "tenon/targets/x86_64/selector.h"
#include "tenon/targets/x86_64/upper_halves.h"

namespace tenon::x86_64 {
namespace {

RegisterFile registerFile() {
  RegisterFile file{.allocatable = (RegisterSet::range(rax, r15) - RegisterSet::of({rsp})) |
                                   RegisterSet::range(xmm(0), xmm(15)),
                    .imaginary = kApxRegisters,
                    .implied = RegisterSet::of({rax, rcx, rdx}),
                    .stackPointer = rsp,
                    .framePointer = rbp,
                    .linkerScratch = RegisterSet::of({r10, r11}),
                    .wordBytes = 8,
                    .fewestGeneral = 4,
                    .hasVeneers = false,
                    .vectorSlots = RegisterSet::range(xmm(0), xmm(15))};
  constexpr std::array<uint16_t, 8> kLowDwarfNumbers{0, 2, 1, 3, 7, 6, 4, 5};
  constexpr uint16_t kDwarfXmm0 = 17;
  for (uint8_t number = 0; number < 16; ++number) {
    file.names[number] = nameOf({number}, 8);
    file.dwarfNumbers[number] = number < 8 ? kLowDwarfNumbers[number] : number;
    file.names[xmm(number).index] = nameOf(xmm(number), 16);
    file.dwarfNumbers[xmm(number).index] = kDwarfXmm0 + number;
  }
  constexpr uint16_t kDwarfR16 = 130;
  for (const Register reg : kApxRegisters) {
    file.names[reg.index] = nameOf(reg, 8);
    file.dwarfNumbers[reg.index] = kDwarfR16 + reg.index - kApxRegisters.lowest().index;
  }
  return file;
}

}  // namespace

X86Target::X86Target() {
  platform = {.name = "x86_64",
              .aliases = {"x86-64", "amd64", "x64"},
              .gnuTriple = "x86_64-linux-gnu",
              .clangTriple = "x86_64-linux-gnu",
              .debianArchitecture = "amd64",
              .qemu = "qemu-x86_64"};
  format = {.machine = EM_X86_64,
            .absolute32 = R_X86_64_32,
            .absolute64 = R_X86_64_64,
            .relative32 = R_X86_64_PC32,
            .relative64 = R_X86_64_PC64,
            .threadOffset = R_X86_64_DTPOFF64,
            .threadOffsetOperator = "@dtpoff",
            .functionAlignment = 16,
            .loopAlignment = 16,
            .instructionBytes = 1,
            .returnAddressColumn = 16,
            .commentPrefix = "#",
            .modeDirectives = "\t.att_syntax\n",
            .protections = {GNU_PROPERTY_X86_FEATURE_1_AND, GNU_PROPERTY_X86_FEATURE_1_IBT,
                            GNU_PROPERTY_X86_FEATURE_1_SHSTK},
            .hasLargeSections = true};
  registers = registerFile();
  opcodeNames = {TENON_X86_64_INSTRUCTIONS(TENON_NAME_OF_ROW)};
  opcodeShapes = kShapes;
  assemblyRow = op::Assembly;
  conditionRow = op::SetWhole;
  callTargetRow = jumpTargetRow = op::Endbr;
  counting = makeCounters();
  offer(ConventionName::Platform, systemV());
  offer(ConventionName::Win64, win64());
  offer(ConventionName::PreserveMost, preserveMost());
  offer(ConventionName::PreserveAll, preserveAll());
  offer(ConventionName::PreserveNone, preserveNone());
  offer(ConventionName::NoCallerSaved, noCallerSaved());
  widestCopy = kF128;
  hasScaledIndex = hasIndexWithOffset = true;
  generalRegisters = 15;
  dialect = cDialect();
}

bool X86Target::supports(const Instruction& instruction, Type operand, Features features) const {
  using enum Opcode;
  const Type type = instruction.type;
  const auto isComputed = [](Type t) { return isSingleOrDouble(t) || t == kF80; };
  switch (instruction.opcode) {
    case Load:
    case Store:
    case Select:
    case RotateRight:
    case StackGuard:
    case ByteSwap: return true;
    case SMulHigh:
    case UMulHigh:
    case SDiv:
    case UDiv:
    case SRem:
    case URem:
    case LeadingZeros:
    case TrailingZeros: return isWord(type);
    case Popcount: return isWord(type) && (features & kPopcnt) != 0;
    case FMulAdd: return isSingleOrDouble(type) && (features & kFma) != 0;
    case FRound:
      return isSingleOrDouble(type) && (features & kSse41) != 0 &&
             static_cast<Rounding>(instruction.detail) != Rounding::NearestAway;
    case Bitcast: return type.bits() <= 64;
    case FAdd:
    case FSub:
    case FMul:
    case FDiv:
    case FNeg:
    case FAbs:
    case FSqrt:
    case FCompare: return isComputed(operand);
    case FConvert: return isComputed(operand) && isComputed(type);
    case SignedToFloat: return isWord(operand) && isComputed(type);
    case FloatToSigned: return isComputed(operand) && isWord(type);
    case CompareExchange: return type == kF128 && (features & kCx16) != 0;
    case AtomicUpdate:
      return static_cast<AtomicOperation>(instruction.immediate) <= AtomicOperation::Sub;
    default: return false;
  }
}

unsigned X86Target::vectorBits(Features features) const {
  return 8 * ((features & kAvx) != 0 ? kYmmBytes : kXmmBytes);
}

Widening X86Target::widening(Features features) const {
  return (features & kSse41) != 0 ? Widening::InLoads : Widening::ByShuffles;
}

bool X86Target::shufflesBytes(Features features) const { return (features & kSsse3) != 0; }

std::span<const Shape> X86Target::shapesFor(Features features) const {
  return (features & kAvx) != 0 ? kVexShapes : kShapes;
}

Features X86Target::featuresNeededBy(const Operation& operation) const {
  if (isGeneric(operation.opcode)) return 0;
  const Row& row = rowOf(operation.opcode);
  return row.shape.needs | (row.has(kSse) && isVex(operation, row) ? kAvx : Features()) |
         (row.has(kIntegers) && operation.width == kYmmBytes ? kAvx2 : Features());
}

MachineFunction X86Target::select(const SelectionInput& input) const {
  MachineFunction function = Selector(input).run();
  clearUpperHalves(function);
  return function;
}

std::unique_ptr<tenon::Frame> X86Target::makeFrame(const MachineFunction& function,
                                                   const Convention& convention) const {
  return std::make_unique<Frame>(function, convention);
}

}  // namespace tenon::x86_64
