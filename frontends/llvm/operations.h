// The keywords that begin an instruction or a constant expression.
#pragma once

#include "tenon/frontends/llvm/scanner.h"
#include "tenon/ir/opcode.h"

namespace tenon::ll {

struct Operation {
  /// Which syntax follows the keyword.
  enum class Form : uint8_t {
    // These only compute a value, so they may also be constant expressions.
    IntegerBinary,
    FloatBinary,
    FloatRemainder,
    FloatNegate,
    IntegerCompare,
    FloatCompare,
    Select,
    Convert,
    PointerToInteger,
    IntegerToPointer,
    Bitcast,
    Freeze,
    ElementPointer,
    ExtractValue,
    InsertValue,
    ExtractElement,
    InsertElement,
    Shuffle,
    // These need a function around them.
    Phi,
    Alloca,
    Load,
    Store,
    AtomicUpdate,
    CompareExchange,
    Fence,
    VaArg,
    Call,
    TailCall,
    MustTailCall,
    NoTailCall,
    // These end a block.
    Branch,
    Switch,
    IndirectBranch,
    CallBranch,
    Return,
    Unreachable,
    Resume,
    ExceptionHandling,
  };
  Form form;
  Opcode opcode = Opcode::Undefined;

  bool isPure() const { return form < Form::Phi; }
};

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
      {"invoke", {Form::ExceptionHandling}},
      {"landingpad", {Form::ExceptionHandling}},
      {"resume", {Form::Resume}},
      {"catchswitch", {Form::ExceptionHandling}},
      {"catchpad", {Form::ExceptionHandling}},
      {"catchret", {Form::ExceptionHandling}},
      {"cleanuppad", {Form::ExceptionHandling}},
      {"cleanupret", {Form::ExceptionHandling}},
  });
}();

inline constexpr auto kFloatConditions = [] {
  using enum FloatCondition;
  return keywords<FloatCondition>({
      {"false", False},
      {"oeq", Oeq},
      {"ogt", Ogt},
      {"oge", Oge},
      {"olt", Olt},
      {"ole", Ole},
      {"one", One},
      {"ord", Ord},
      {"uno", Uno},
      {"ueq", Ueq},
      {"ugt", Ugt},
      {"uge", Uge},
      {"ult", Ult},
      {"ule", Ule},
      {"une", Une},
      {"true", True},
  });
}();

}  // namespace tenon::ll
