// The numbers that DWARF gives to what Tenon describes (DWARF 5, chapter 7). Those from 0x2000 on,
// and operations from 0xE0 on, are GNU's extensions of version 4.
#pragma once

#include <cstdint>

namespace tenon::dwarf {

// clang-format off
enum class Tag : uint16_t {
  None = 0, Array = 0x01, Class = 0x02, Enumeration = 0x04, Parameter = 0x05,
  ImportedDeclaration = 0x08, LexicalBlock = 0x0B, Member = 0x0D, Pointer = 0x0F, Reference = 0x10,
  CompileUnit = 0x11, Structure = 0x13, SubroutineType = 0x15, Typedef = 0x16, Union = 0x17,
  UnspecifiedParameters = 0x18, Inheritance = 0x1C, InlinedSubroutine = 0x1D,
  PointerToMember = 0x1F, Subrange = 0x21, Base = 0x24, Const = 0x26, Enumerator = 0x28,
  Subprogram = 0x2E, TypeParameter = 0x2F, ValueParameter = 0x30, Variable = 0x34, Volatile = 0x35,
  Restrict = 0x37, Namespace = 0x39, ImportedModule = 0x3A, UnspecifiedType = 0x3B,
  RvalueReference = 0x42, Atomic = 0x47, CallSite = 0x4109, CallSiteParameter = 0x410A,
};

enum class Attribute : uint16_t {
  None = 0, Location = 0x02, Name = 0x03, ByteSize = 0x0B, BitSize = 0x0D, LineTable = 0x10,
  LowPc = 0x11, HighPc = 0x12, Language = 0x13, Import = 0x18, Directory = 0x1B, Constant = 0x1C,
  ContainingType = 0x1D, Inline = 0x20, Producer = 0x25, Prototyped = 0x27, AbstractOrigin = 0x31,
  Accessibility = 0x32, Artificial = 0x34, CallingConvention = 0x36, Count = 0x37,
  MemberLocation = 0x38, File = 0x3A, Line = 0x3B, Declaration = 0x3C, Encoding = 0x3E,
  External = 0x3F, FrameBase = 0x40, Specification = 0x47, StaticLink = 0x48, Type = 0x49,
  Virtuality = 0x4C, VtableLocation = 0x4D, Ranges = 0x55, CallColumn = 0x57, CallFile = 0x58,
  CallLine = 0x59, BitOffset = 0x6B, EnumClass = 0x6D, LinkageName = 0x6E, ExportsSymbols = 0x89,
  Vector = 0x2107, CallSiteValue = 0x2111, TailCall = 0x2115, AllTailCallSites = 0x2116,
};

enum class Form : uint8_t {
  Address = 0x01, Data4 = 0x06, String = 0x08, Signed = 0x0D, Unsigned = 0x0F, Reference = 0x13,
  SectionOffset = 0x17, Expression = 0x18, Flag = 0x19,
};

enum class Op : uint8_t {
  None = 0, Address = 0x03, Deref = 0x06, Const4 = 0x0C, Const8 = 0x0E, Unsigned = 0x10,
  Signed = 0x11, Dup = 0x12, And = 0x1A, Div = 0x1B, Minus = 0x1C, Mod = 0x1D, Mul = 0x1E,
  Neg = 0x1F, Not = 0x20, Or = 0x21, Plus = 0x22, PlusUnsigned = 0x23, Shl = 0x24, Shr = 0x25,
  Shra = 0x26, Xor = 0x27, Eq = 0x29, Ne = 0x2E, Register0 = 0x50, Base0 = 0x70, Register = 0x90,
  FrameBase = 0x91, Base = 0x92, Piece = 0x93, DerefSize = 0x94, Cfa = 0x9C, ImplicitValue = 0x9E,
  StackValue = 0x9F, ThreadAddress = 0xE0, EntryValue = 0xF3,
  /// Tenon's own, which extend the value from so many bits. They are written as masks and shifts.
  ZeroExtend = 0xFE, SignExtend = 0xFF,
};

enum class Encoding : uint8_t {
  Boolean = 2, Complex = 3, Float = 4, Signed = 5, SignedChar = 6, Unsigned = 7, UnsignedChar = 8,
  Unicode = 0x10,
};

enum class Language : uint8_t { Cxx = 0x04, C = 0x0C, Rust = 0x1C };
// clang-format on

}  // namespace tenon::dwarf
