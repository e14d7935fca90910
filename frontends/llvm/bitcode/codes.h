// The numbers of bitcode's blocks and records, as far as Tenon reads them. The comments give each
// record's operands where no reader spells them out.
#pragma once

#include <cstdint>

namespace tenon::ll::bc {

// clang-format off
enum class BlockCode : uint32_t {
  Info = 0, Module = 8, AttributeLists = 9, AttributeGroups = 10, Constants = 11, Function = 12,
  ValueNames = 14, Metadata = 15, Attachments = 16, Types = 17,
  MetadataKinds = 22, Strings = 23, None = UINT32_MAX,
};

enum class ModuleCode : uint32_t {
  Version = 1, Triple = 2, Layout = 3, Assembly = 4, Section = 5, Variable = 7, Function = 8,
  Collector = 11, Comdat = 12, NamesOffset = 13, Alias = 14, SourceName = 16, Hash = 17, Ifunc = 18,
};

enum class TypeCode : uint32_t {
  Count = 1, Void, Float, Double, Label, Opaque, Integer, TypedPointer, Half = 10, Array, Vector,
  X87, Quad, DoubleDouble, Metadata, Mmx, Struct, Name, NamedStruct, Function, Token, BrainFloat,
  Amx, Pointer, Target,
};

enum class ConstantCode : uint32_t {
  SetType = 1, Null, Undefined, Integer, WideInteger, Float, Aggregate, String, CString, Binary,
  Cast, PlainElementPointer, Select, ExtractElement, InsertElement, Shuffle, Compare,
  ResizingShuffle = 19, InBoundsElementPointer, BlockAddress, Data, IndexedElementPointer = 24,
  Negate, Poison, LocalEquivalent, NoCfi = 29, Assembly, RangedElementPointer, ElementPointer,
  Global = 0,  ///< Tenon's own.
};

enum class NodeCode : uint32_t {
  Value = 2, Tuple, Name, DistinctTuple, Kind, Location, Named = 10, Subrange = 13, Enumerator,
  BasicType, File, DerivedType, CompositeType, SubroutineType, Unit, Subprogram, Block, BlockInFile,
  Namespace, TypeParameter, ValueParameter, GlobalVariable, LocalVariable, Expression,
  Import = 31, Strings = 35, GlobalAttachment, GlobalExpression, IndexOffset, Index, ArgumentList = 46,
  String = 0,  ///< Tenon's own.
};

enum class Code : uint32_t {
  DeclareBlocks = 1, Binary, Cast, ExtractElement = 6, InsertElement, Shuffle, Return = 10, Branch,
  Switch, Invoke, Unreachable = 15, Phi, Alloca = 19, Load, VaArg = 23, ExtractValue = 26,
  InsertValue, Compare, Select, IndirectBranch = 31, SameLocation = 33, Call, Location, Fence,
  Resume = 39, AtomicLoad = 41, ElementPointer = 43, Store, AtomicStore, CompareExchange, LandingPad,
  FirstFunclet, LastFunclet = 52, Bundle = 55, Negate, CallBranch, Freeze, AtomicUpdate,
  AddressTakers, DebugValue, DebugDeclare, DebugAssign, DebugPlainValue, DebugLabel, LastDebug,
};
// clang-format on

/// A signed number has its sign in the lowest bit. "Minus zero" is the least.
constexpr uint64_t unrotated(uint64_t operand) {
  return (operand & 1) == 0 ? operand >> 1 : operand == 1 ? 1ULL << 63 : -(operand >> 1);
}

}  // namespace tenon::ll::bc
