// The keywords of instructions, constant expressions and calling conventions.
#pragma once

#include "tenon/frontends/llvm/translate/keyword_table.h"
#include "tenon/frontends/llvm/translate/operations.h"
#include "tenon/ir/signature.h"

namespace tenon::ll {

inline constexpr auto kOperations = [] {
  using Form = Operation::Form;
  return keywords<Operation>({
      {"load", {Form::Load}},
      {"store", {Form::Store}},
      {"getelementptr", {Form::ElementPointer}},
      {"br", {Form::Branch}},
      {"icmp", {Form::IntegerCompare}},
      {"phi", {Form::Phi}},
      {"call", {Form::Call}},
      {"tail", {Form::TailCall}},
      {"musttail", {Form::MustTailCall}},
      {"notail", {Form::NoTailCall}},
      {"ret", {Form::Return}},
      {"select", {Form::Select}},
      {"alloca", {Form::Alloca}},
      {"switch", {Form::Switch}},
      {"add", {Form::IntegerBinary, Opcode::Add}},
      {"sub", {Form::IntegerBinary, Opcode::Sub}},
      {"mul", {Form::IntegerBinary, Opcode::Mul}},
      {"sdiv", {Form::IntegerBinary, Opcode::SDiv}},
      {"udiv", {Form::IntegerBinary, Opcode::UDiv}},
      {"srem", {Form::IntegerBinary, Opcode::SRem}},
      {"urem", {Form::IntegerBinary, Opcode::URem}},
      {"and", {Form::IntegerBinary, Opcode::And}},
      {"or", {Form::IntegerBinary, Opcode::Or}},
      {"xor", {Form::IntegerBinary, Opcode::Xor}},
      {"shl", {Form::IntegerBinary, Opcode::Shl}},
      {"lshr", {Form::IntegerBinary, Opcode::LShr}},
      {"ashr", {Form::IntegerBinary, Opcode::AShr}},
      {"fadd", {Form::FloatBinary, Opcode::FAdd}},
      {"fsub", {Form::FloatBinary, Opcode::FSub}},
      {"fmul", {Form::FloatBinary, Opcode::FMul}},
      {"fdiv", {Form::FloatBinary, Opcode::FDiv}},
      {"frem", {Form::FloatRemainder}},
      {"fneg", {Form::FloatNegate}},
      {"fcmp", {Form::FloatCompare}},
      {"zext", {Form::Convert, Opcode::ZeroExtend}},
      {"sext", {Form::Convert, Opcode::SignExtend}},
      {"trunc", {Form::Convert, Opcode::Truncate}},
      {"fpext", {Form::Convert, Opcode::FConvert}},
      {"fptrunc", {Form::Convert, Opcode::FConvert}},
      {"sitofp", {Form::Convert, Opcode::SignedToFloat}},
      {"uitofp", {Form::Convert, Opcode::UnsignedToFloat}},
      {"fptosi", {Form::Convert, Opcode::FloatToSigned}},
      {"fptoui", {Form::Convert, Opcode::FloatToUnsigned}},
      {"ptrtoint", {Form::PointerToInteger}},
      {"ptrtoaddr", {Form::PointerToInteger}},
      {"inttoptr", {Form::IntegerToPointer}},
      {"bitcast", {Form::Bitcast}},
      {"freeze", {Form::Freeze}},
      {"extractvalue", {Form::ExtractValue}},
      {"insertvalue", {Form::InsertValue}},
      {"extractelement", {Form::ExtractElement}},
      {"insertelement", {Form::InsertElement}},
      {"shufflevector", {Form::Shuffle}},
      {"atomicrmw", {Form::AtomicUpdate}},
      {"cmpxchg", {Form::CompareExchange}},
      {"fence", {Form::Fence}},
      {"va_arg", {Form::VaArg}},
      {"indirectbr", {Form::IndirectBranch}},
      {"callbr", {Form::CallBranch}},
      {"unreachable", {Form::Unreachable}},
      {"invoke", {Form::Invoke}},
      {"landingpad", {Form::LandingPad}},
      {"resume", {Form::Resume}},
      {"catchswitch", {Form::Funclet}},
      {"catchpad", {Form::Funclet}},
      {"catchret", {Form::Funclet}},
      {"cleanuppad", {Form::Funclet}},
      {"cleanupret", {Form::Funclet}},
  });
}();

inline constexpr auto kOrderings = keywords<Ordering>({
    {"unordered", Ordering::Relaxed},
    {"monotonic", Ordering::Relaxed},
    {"acquire", Ordering::Acquire},
    {"release", Ordering::Release},
    {"acq_rel", Ordering::AcquireRelease},
    {"seq_cst", Ordering::Sequential},
});

inline constexpr auto kUpdates = keywords<Update>({
    {"xchg", {AtomicOperation::Exchange}},
    {"add", {AtomicOperation::Add}},
    {"sub", {AtomicOperation::Sub}},
    {"and", {AtomicOperation::And}},
    {"or", {AtomicOperation::Or}},
    {"xor", {AtomicOperation::Xor}},
    {"nand", {.intrinsic = "nand"}},
    {"max", {.intrinsic = "smax"}},
    {"min", {.intrinsic = "smin"}},
    {"umax", {.intrinsic = "umax"}},
    {"umin", {.intrinsic = "umin"}},
    {"fadd", {.intrinsic = "fadd"}},
    {"fsub", {.intrinsic = "fsub"}},
    {"fmax", {.intrinsic = "maxnum"}},
    {"fmin", {.intrinsic = "minnum"}},
    {"fmaximum", {.intrinsic = "maximum"}},
    {"fminimum", {.intrinsic = "minimum"}},
    {"usub_sat", {.intrinsic = "usub.sat"}},
});

// In the order of Condition.
inline constexpr auto kConditions =
    keywordsInOrder<uint8_t>({"eq", "ne", "slt", "sge", "sgt", "sle", "ult", "uge", "ugt", "ule"});

inline constexpr auto kConventions = keywords<ConventionName>({
    {"fastcc"},
    {"ccc"},
    {"coldcc"},
    {"x86_64_sysvcc"},
    {"arm_aapcs_vfpcc"},
    {"arm_aapcscc", ConventionName::SoftFloat},
    {"win64cc", ConventionName::Win64},
    {"preserve_mostcc", ConventionName::PreserveMost},
    {"preserve_allcc", ConventionName::PreserveAll},
    {"preserve_nonecc", ConventionName::PreserveNone},
});

}  // namespace tenon::ll
