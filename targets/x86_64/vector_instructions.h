// The rows of the instruction table that work on vector registers: SSE to AVX2, and their kin.
// instructions.h says what the columns mean. A row that only AVX has is written as if SSE had it.
#pragma once

// clang-format off
#define TENON_X86_64_INTEGER(X, name, mnemonic, opcode, commutes, feature) \
  X(name, mnemonic, RegRm, 0x66, opcode, 0, kSse | kIntegers, {"dtm", commutes, feature})
#define TENON_X86_64_PACKED(X, name, mnemonic, format, opcode, ...) \
  X(name##ps, mnemonic "ps", format, 0,    opcode, 0, kSse, {__VA_ARGS__}) \
  X(name##pd, mnemonic "pd", format, 0x66, opcode, 0, kSse, {__VA_ARGS__})
// By the low 64 bits of a register, and in the next row by a constant.
#define TENON_X86_64_LANE_SHIFT(X, name, mnemonic, opcode, byConstant, digit) \
  X(name,      mnemonic, RegRm,  0x66, opcode,     0,     kSse | kIntegers | kNarrowRm, {"dtu"}) \
  X(name##Imm, mnemonic, RmImm8, 0x66, byConstant, digit, kSse | kIntegers, {"dt"})
#define TENON_X86_64_EXTEND(X, sizes, number) \
  X(Pmovsx##sizes, "pmovsx" #sizes, RegRm, 0x66, 0x0F3820 + (number), 0, kSse | kIntegers | kNarrowRm, {"dm", 0, kSse41}) \
  X(Pmovzx##sizes, "pmovzx" #sizes, RegRm, 0x66, 0x0F3830 + (number), 0, kSse | kIntegers | kNarrowRm, {"dm", 0, kSse41})
// The result takes the place of the addend, or of a factor. After a scalar row come its packed ones.
#define TENON_X86_64_FMA_ORDER(X, name, mnemonic, opcode) \
  X(name,     mnemonic,      RegVRm, 0x66, (opcode) + 1, 0, kVex | kXmm | kScalar, {"dtum", 0, kFma}) \
  X(name##ps, mnemonic "ps", RegVRm, 0x66, opcode,       0, kVex | kXmm,           {"dtum", 0, kFma}) \
  X(name##pd, mnemonic "pd", RegVRm, 0x66, opcode,       0, kVex | kXmm | kQuad,   {"dtum", 0, kFma})
#define TENON_X86_64_FMA(X, name, mnemonic, opcode) \
  TENON_X86_64_FMA_ORDER(X, name##Addend, mnemonic "231", (opcode) + 0x10) \
  TENON_X86_64_FMA_ORDER(X, name##Factor, mnemonic "213", opcode)

#define TENON_X86_64_VECTOR_INSTRUCTIONS(X) \
  /* Moves. */ \
  X(Movaps,      "movaps",      RegRm,     0,    0x0F28, 0, kSse, {"du"}) \
  X(LoadWhole,   "movups",      RegRm,     0,    0x0F10, 0, kSse, {"d"}) \
  X(StoreWhole,  "movups",      RmReg,     0,    0x0F11, 0, kSse, {"u", kStores}) \
  X(LoadFloat,   "mov",         RegRm,     0,    0x0F10, 0, kSse | kScalar, {"d"}) \
  X(StoreFloat,  "mov",         RmReg,     0,    0x0F11, 0, kSse | kScalar, {"u", kStores}) \
  X(Movhps,      "movhps",      RegRm,     0,    0x0F16, 0, kSse, {"dt"}) \
  X(MovToXmm,    "movd",        RegRm,     0x66, 0x0F6E, 0, kSse | kSized | kNoSuffix, {"du"}) \
  X(MovFromXmm,  "movd",        RmReg,     0x66, 0x0F7E, 0, kSse | kSized | kNoSuffix, {"du"}) \
  X(MaskLoadps,  "maskmovps",   RegRm,     0x66, 0x0F382C, 0, kSse, {"dt", 0, kAvx}) \
  X(MaskStoreps, "vmaskmovps",  RegVRm,    0x66, 0x0F382E, 0, kVex | kXmm, {"uu", kStores, kAvx}) \
  X(MaskLoadpd,  "maskmovpd",   RegRm,     0x66, 0x0F382D, 0, kSse, {"dt", 0, kAvx}) \
  X(MaskStorepd, "vmaskmovpd",  RegVRm,    0x66, 0x0F382F, 0, kVex | kXmm, {"uu", kStores, kAvx}) \
  X(Vzeroupper,  "vzeroupper",  Plain,     0,    0xC5F877, 0, 0, {"", 0, kAvx}) \
  /* Scalar floats. */ \
  X(FAdd,        "add",         RegRm,     0,    0x0F58, 0, kSse | kScalar, {"dtm", kCommutes}) \
  X(FMul,        "mul",         RegRm,     0,    0x0F59, 0, kSse | kScalar, {"dtm", kCommutes}) \
  X(FSub,        "sub",         RegRm,     0,    0x0F5C, 0, kSse | kScalar, {"dtm"}) \
  X(FDiv,        "div",         RegRm,     0,    0x0F5E, 0, kSse | kScalar, {"dtm"}) \
  X(FMin,        "min",         RegRm,     0,    0x0F5D, 0, kSse | kScalar, {"dtm"}) \
  X(FMax,        "max",         RegRm,     0,    0x0F5F, 0, kSse | kScalar, {"dtm"}) \
  X(FSqrt,       "sqrt",        RegRm,     0,    0x0F51, 0, kSse | kScalar, {"dtm"}) \
  X(FCmp,        "cmp",         RegRmImm8, 0,    0x0FC2, 0, kSse | kScalar, {"dtm"}) \
  X(Rcpss,       "rcpss",       RegRm,     0xF3, 0x0F53, 0, kSse, {"dtm"}) \
  X(Rsqrtss,     "rsqrtss",     RegRm,     0xF3, 0x0F52, 0, kSse, {"dtm"}) \
  X(Roundss,     "roundss",     RegRmImm8, 0x66, 0x0F3A0A, 0, kSse, {"dtm", 0, kSse41}) \
  X(Roundsd,     "roundsd",     RegRmImm8, 0x66, 0x0F3A0B, 0, kSse, {"dtm", 0, kSse41}) \
  TENON_X86_64_FMA(X, Fmadd,  "vfmadd", 0x0F38A8) \
  TENON_X86_64_FMA(X, Fmsub,  "vfmsub", 0x0F38AA) \
  TENON_X86_64_FMA(X, Fnmadd, "vfnmadd", 0x0F38AC) \
  TENON_X86_64_FMA(X, Fnmsub, "vfnmsub", 0x0F38AE) \
  X(Fmaddsubps,  "vfmaddsub213ps",RegVRm,    0x66, 0x0F38A6, 0, kVex | kXmm, {"dtum", 0, kFma}) \
  X(Fmaddsubpd,  "vfmaddsub213pd",RegVRm,    0x66, 0x0F38A6, 0, kVex | kXmm | kQuad, {"dtum", 0, kFma}) \
  X(Ucomiss,     "ucomiss",     RegRm,     0,    0x0F2E, 0, kSse, {"um", kWritesFlags}) \
  X(Ucomisd,     "ucomisd",     RegRm,     0x66, 0x0F2E, 0, kSse, {"um", kWritesFlags}) \
  X(Comiss,      "comiss",      RegRm,     0,    0x0F2F, 0, kSse, {"um", kWritesFlags}) \
  X(Comisd,      "comisd",      RegRm,     0x66, 0x0F2F, 0, kSse, {"um", kWritesFlags}) \
  X(Cvtss2sd,    "cvtss2sd",    RegRm,     0xF3, 0x0F5A, 0, kSse, {"dtm"}) \
  X(Cvtsd2ss,    "cvtsd2ss",    RegRm,     0xF2, 0x0F5A, 0, kSse, {"dtm"}) \
  X(Cvtsi2ss,    "cvtsi2ss",    RegRm,     0xF3, 0x0F2A, 0, kSse | kSized, {"dtm"}) \
  X(Cvtsi2sd,    "cvtsi2sd",    RegRm,     0xF2, 0x0F2A, 0, kSse | kSized, {"dtm"}) \
  X(Cvttss2si,   "cvttss2si",   RegRm,     0xF3, 0x0F2C, 0, kSse | kSized | kNoSuffix, {"dm"}) \
  X(Cvttsd2si,   "cvttsd2si",   RegRm,     0xF2, 0x0F2C, 0, kSse | kSized | kNoSuffix, {"dm"}) \
  X(Cvtss2si,    "cvtss2si",    RegRm,     0xF3, 0x0F2D, 0, kSse | kSized | kNoSuffix, {"dm"}) \
  X(Cvtsd2si,    "cvtsd2si",    RegRm,     0xF2, 0x0F2D, 0, kSse | kSized | kNoSuffix, {"dm"}) \
  /* Packed floats. */ \
  TENON_X86_64_PACKED(X, Add,    "add",    RegRm, 0x0F58, "dtm", kCommutes) \
  TENON_X86_64_PACKED(X, Mul,    "mul",    RegRm, 0x0F59, "dtm", kCommutes) \
  TENON_X86_64_PACKED(X, Sub,    "sub",    RegRm, 0x0F5C, "dtm") \
  TENON_X86_64_PACKED(X, Div,    "div",    RegRm, 0x0F5E, "dtm") \
  TENON_X86_64_PACKED(X, Min,    "min",    RegRm, 0x0F5D, "dtm") \
  TENON_X86_64_PACKED(X, Max,    "max",    RegRm, 0x0F5F, "dtm") \
  TENON_X86_64_PACKED(X, Sqrt,   "sqrt",   RegRm, 0x0F51, "dm") \
  TENON_X86_64_PACKED(X, Cmp,    "cmp",    RegRmImm8, 0x0FC2, "dtm") \
  TENON_X86_64_PACKED(X, Movmsk, "movmsk", RegRm, 0x0F50, "du") \
  X(Andps,       "andps",       RegRm,     0,    0x0F54, 0, kSse, {"dtm", kCommutes}) \
  X(Andnps,      "andnps",      RegRm,     0,    0x0F55, 0, kSse, {"dtm"}) \
  X(Orps,        "orps",        RegRm,     0,    0x0F56, 0, kSse, {"dtm", kCommutes}) \
  X(Xorps,       "xorps",       RegRm,     0,    0x0F57, 0, kSse, {"dtm", kCommutes}) \
  X(Rcpps,       "rcpps",       RegRm,     0,    0x0F53, 0, kSse, {"dm"}) \
  X(Rsqrtps,     "rsqrtps",     RegRm,     0,    0x0F52, 0, kSse, {"dm"}) \
  X(Addsubps,    "addsubps",    RegRm,     0xF2, 0x0FD0, 0, kSse, {"dtm", 0, kSse3}) \
  X(Addsubpd,    "addsubpd",    RegRm,     0x66, 0x0FD0, 0, kSse, {"dtm", 0, kSse3}) \
  X(Haddps,      "haddps",      RegRm,     0xF2, 0x0F7C, 0, kSse, {"dtm", 0, kSse3}) \
  X(Haddpd,      "haddpd",      RegRm,     0x66, 0x0F7C, 0, kSse, {"dtm", 0, kSse3}) \
  X(Hsubps,      "hsubps",      RegRm,     0xF2, 0x0F7D, 0, kSse, {"dtm", 0, kSse3}) \
  X(Hsubpd,      "hsubpd",      RegRm,     0x66, 0x0F7D, 0, kSse, {"dtm", 0, kSse3}) \
  X(Roundps,     "roundps",     RegRmImm8, 0x66, 0x0F3A08, 0, kSse, {"dm", 0, kSse41}) \
  X(Roundpd,     "roundpd",     RegRmImm8, 0x66, 0x0F3A09, 0, kSse, {"dm", 0, kSse41}) \
  X(Dpps,        "dpps",        RegRmImm8, 0x66, 0x0F3A40, 0, kSse, {"dtm", 0, kSse41}) \
  X(Dppd,        "dppd",        RegRmImm8, 0x66, 0x0F3A41, 0, kSse, {"dtm", 0, kSse41}) \
  X(Cvtdq2ps,    "cvtdq2ps",    RegRm,     0,    0x0F5B, 0, kSse, {"dm"}) \
  X(Cvtps2dq,    "cvtps2dq",    RegRm,     0x66, 0x0F5B, 0, kSse, {"dm"}) \
  X(Cvttps2dq,   "cvttps2dq",   RegRm,     0xF3, 0x0F5B, 0, kSse, {"dm"}) \
  X(Cvtdq2pd,    "cvtdq2pd",    RegRm,     0xF3, 0x0FE6, 0, kSse | kNarrowRm, {"dm"}) \
  X(Cvtps2pd,    "cvtps2pd",    RegRm,     0,    0x0F5A, 0, kSse | kNarrowRm, {"dm"}) \
  X(Cvtpd2dq,    "cvtpd2dq",    RegRm,     0xF2, 0x0FE6, 0, kSse | kNarrowReg, {"du"}) \
  X(Cvttpd2dq,   "cvttpd2dq",   RegRm,     0x66, 0x0FE6, 0, kSse | kNarrowReg, {"du"}) \
  X(Cvtpd2ps,    "cvtpd2ps",    RegRm,     0x66, 0x0F5A, 0, kSse | kNarrowReg, {"du"}) \
  X(Cvtps2ph,    "cvtps2ph",    RmRegImm8, 0x66, 0x0F3A1D, 0, kSse | kNarrowRm, {"du", 0, kF16c}) \
  /* Packed integers. */ \
  TENON_X86_64_INTEGER(X, Paddb,      "paddb",      0x0FFC, kCommutes, 0) \
  TENON_X86_64_INTEGER(X, Paddw,      "paddw",      0x0FFD, kCommutes, 0) \
  TENON_X86_64_INTEGER(X, Paddd,      "paddd",      0x0FFE, kCommutes, 0) \
  TENON_X86_64_INTEGER(X, Paddq,      "paddq",      0x0FD4, kCommutes, 0) \
  TENON_X86_64_INTEGER(X, Psubb,      "psubb",      0x0FF8, 0, 0) \
  TENON_X86_64_INTEGER(X, Psubw,      "psubw",      0x0FF9, 0, 0) \
  TENON_X86_64_INTEGER(X, Psubd,      "psubd",      0x0FFA, 0, 0) \
  TENON_X86_64_INTEGER(X, Psubq,      "psubq",      0x0FFB, 0, 0) \
  TENON_X86_64_INTEGER(X, Paddsb,     "paddsb",     0x0FEC, kCommutes, 0) \
  TENON_X86_64_INTEGER(X, Paddsw,     "paddsw",     0x0FED, kCommutes, 0) \
  TENON_X86_64_INTEGER(X, Paddusb,    "paddusb",    0x0FDC, kCommutes, 0) \
  TENON_X86_64_INTEGER(X, Paddusw,    "paddusw",    0x0FDD, kCommutes, 0) \
  TENON_X86_64_INTEGER(X, Psubsb,     "psubsb",     0x0FE8, 0, 0) \
  TENON_X86_64_INTEGER(X, Psubsw,     "psubsw",     0x0FE9, 0, 0) \
  TENON_X86_64_INTEGER(X, Psubusb,    "psubusb",    0x0FD8, 0, 0) \
  TENON_X86_64_INTEGER(X, Psubusw,    "psubusw",    0x0FD9, 0, 0) \
  TENON_X86_64_INTEGER(X, Pand,       "pand",       0x0FDB, kCommutes, 0) \
  TENON_X86_64_INTEGER(X, Pandn,      "pandn",      0x0FDF, 0, 0) \
  TENON_X86_64_INTEGER(X, Por,        "por",        0x0FEB, kCommutes, 0) \
  TENON_X86_64_INTEGER(X, Pxor,       "pxor",       0x0FEF, kCommutes, 0) \
  TENON_X86_64_INTEGER(X, Pmullw,     "pmullw",     0x0FD5, kCommutes, 0) \
  TENON_X86_64_INTEGER(X, Pmulhw,     "pmulhw",     0x0FE5, kCommutes, 0) \
  TENON_X86_64_INTEGER(X, Pmulhuw,    "pmulhuw",    0x0FE4, kCommutes, 0) \
  TENON_X86_64_INTEGER(X, Pmuludq,    "pmuludq",    0x0FF4, kCommutes, 0) \
  TENON_X86_64_INTEGER(X, Pmaddwd,    "pmaddwd",    0x0FF5, kCommutes, 0) \
  TENON_X86_64_INTEGER(X, Psadbw,     "psadbw",     0x0FF6, kCommutes, 0) \
  TENON_X86_64_INTEGER(X, Pavgb,      "pavgb",      0x0FE0, kCommutes, 0) \
  TENON_X86_64_INTEGER(X, Pavgw,      "pavgw",      0x0FE3, kCommutes, 0) \
  TENON_X86_64_INTEGER(X, Pminub,     "pminub",     0x0FDA, kCommutes, 0) \
  TENON_X86_64_INTEGER(X, Pmaxub,     "pmaxub",     0x0FDE, kCommutes, 0) \
  TENON_X86_64_INTEGER(X, Pminsw,     "pminsw",     0x0FEA, kCommutes, 0) \
  TENON_X86_64_INTEGER(X, Pmaxsw,     "pmaxsw",     0x0FEE, kCommutes, 0) \
  TENON_X86_64_INTEGER(X, Pcmpeqb,    "pcmpeqb",    0x0F74, kCommutes, 0) \
  TENON_X86_64_INTEGER(X, Pcmpeqw,    "pcmpeqw",    0x0F75, kCommutes, 0) \
  TENON_X86_64_INTEGER(X, Pcmpeqd,    "pcmpeqd",    0x0F76, kCommutes, 0) \
  TENON_X86_64_INTEGER(X, Pcmpgtb,    "pcmpgtb",    0x0F64, 0, 0) \
  TENON_X86_64_INTEGER(X, Pcmpgtw,    "pcmpgtw",    0x0F65, 0, 0) \
  TENON_X86_64_INTEGER(X, Pcmpgtd,    "pcmpgtd",    0x0F66, 0, 0) \
  TENON_X86_64_INTEGER(X, Phaddw,     "phaddw",     0x0F3801, 0, kSsse3) \
  TENON_X86_64_INTEGER(X, Phaddd,     "phaddd",     0x0F3802, 0, kSsse3) \
  TENON_X86_64_INTEGER(X, Phaddsw,    "phaddsw",    0x0F3803, 0, kSsse3) \
  TENON_X86_64_INTEGER(X, Pmaddubsw,  "pmaddubsw",  0x0F3804, 0, kSsse3) \
  TENON_X86_64_INTEGER(X, Phsubw,     "phsubw",     0x0F3805, 0, kSsse3) \
  TENON_X86_64_INTEGER(X, Phsubd,     "phsubd",     0x0F3806, 0, kSsse3) \
  TENON_X86_64_INTEGER(X, Phsubsw,    "phsubsw",    0x0F3807, 0, kSsse3) \
  TENON_X86_64_INTEGER(X, Psignb,     "psignb",     0x0F3808, 0, kSsse3) \
  TENON_X86_64_INTEGER(X, Psignw,     "psignw",     0x0F3809, 0, kSsse3) \
  TENON_X86_64_INTEGER(X, Psignd,     "psignd",     0x0F380A, 0, kSsse3) \
  TENON_X86_64_INTEGER(X, Pmulhrsw,   "pmulhrsw",   0x0F380B, kCommutes, kSsse3) \
  TENON_X86_64_INTEGER(X, Pmuldq,     "pmuldq",     0x0F3828, kCommutes, kSse41) \
  TENON_X86_64_INTEGER(X, Pmulld,     "pmulld",     0x0F3840, kCommutes, kSse41) \
  TENON_X86_64_INTEGER(X, Pcmpeqq,    "pcmpeqq",    0x0F3829, kCommutes, kSse41) \
  TENON_X86_64_INTEGER(X, Pminsb,     "pminsb",     0x0F3838, kCommutes, kSse41) \
  TENON_X86_64_INTEGER(X, Pminsd,     "pminsd",     0x0F3839, kCommutes, kSse41) \
  TENON_X86_64_INTEGER(X, Pminuw,     "pminuw",     0x0F383A, kCommutes, kSse41) \
  TENON_X86_64_INTEGER(X, Pminud,     "pminud",     0x0F383B, kCommutes, kSse41) \
  TENON_X86_64_INTEGER(X, Pmaxsb,     "pmaxsb",     0x0F383C, kCommutes, kSse41) \
  TENON_X86_64_INTEGER(X, Pmaxsd,     "pmaxsd",     0x0F383D, kCommutes, kSse41) \
  TENON_X86_64_INTEGER(X, Pmaxuw,     "pmaxuw",     0x0F383E, kCommutes, kSse41) \
  TENON_X86_64_INTEGER(X, Pmaxud,     "pmaxud",     0x0F383F, kCommutes, kSse41) \
  TENON_X86_64_INTEGER(X, Pcmpgtq,    "pcmpgtq",    0x0F3837, 0, kSse42) \
  X(Pabsb,       "pabsb",       RegRm,     0x66, 0x0F381C, 0, kSse | kIntegers, {"dm", 0, kSsse3}) \
  X(Pabsw,       "pabsw",       RegRm,     0x66, 0x0F381D, 0, kSse | kIntegers, {"dm", 0, kSsse3}) \
  X(Pabsd,       "pabsd",       RegRm,     0x66, 0x0F381E, 0, kSse | kIntegers, {"dm", 0, kSsse3}) \
  X(Phminposuw,  "phminposuw",  RegRm,     0x66, 0x0F3841, 0, kSse, {"dm", 0, kSse41}) \
  X(Mpsadbw,     "mpsadbw",     RegRmImm8, 0x66, 0x0F3A42, 0, kSse | kIntegers, {"dtm", 0, kSse41}) \
  X(Pmovmskb,    "pmovmskb",    RegRm,     0x66, 0x0FD7, 0, kSse | kIntegers, {"du"}) \
  X(Ptest,       "ptest",       RegRm,     0x66, 0x0F3817, 0, kSse, {"um", kWritesFlags, kSse41}) \
  X(Testps,      "testps",      RegRm,     0x66, 0x0F380E, 0, kSse, {"um", kWritesFlags, kAvx}) \
  X(Testpd,      "testpd",      RegRm,     0x66, 0x0F380F, 0, kSse, {"um", kWritesFlags, kAvx}) \
  TENON_X86_64_LANE_SHIFT(X, Psllw, "psllw", 0x0FF1, 0x0F71, 6) \
  TENON_X86_64_LANE_SHIFT(X, Pslld, "pslld", 0x0FF2, 0x0F72, 6) \
  TENON_X86_64_LANE_SHIFT(X, Psllq, "psllq", 0x0FF3, 0x0F73, 6) \
  TENON_X86_64_LANE_SHIFT(X, Psrlw, "psrlw", 0x0FD1, 0x0F71, 2) \
  TENON_X86_64_LANE_SHIFT(X, Psrld, "psrld", 0x0FD2, 0x0F72, 2) \
  TENON_X86_64_LANE_SHIFT(X, Psrlq, "psrlq", 0x0FD3, 0x0F73, 2) \
  TENON_X86_64_LANE_SHIFT(X, Psraw, "psraw", 0x0FE1, 0x0F71, 4) \
  TENON_X86_64_LANE_SHIFT(X, Psrad, "psrad", 0x0FE2, 0x0F72, 4) \
  X(Psllvd,      "psllvd",      RegRm,     0x66, 0x0F3847, 0, kSse, {"dtm", 0, kAvx2}) \
  X(Psllvq,      "psllvq",      RegRm,     0x66, 0x0F3847, 0, kSse | kQuad, {"dtm", 0, kAvx2}) \
  X(Psrlvd,      "psrlvd",      RegRm,     0x66, 0x0F3845, 0, kSse, {"dtm", 0, kAvx2}) \
  X(Psrlvq,      "psrlvq",      RegRm,     0x66, 0x0F3845, 0, kSse | kQuad, {"dtm", 0, kAvx2}) \
  X(Psravd,      "psravd",      RegRm,     0x66, 0x0F3846, 0, kSse, {"dtm", 0, kAvx2}) \
  TENON_X86_64_EXTEND(X, bw, 0) \
  TENON_X86_64_EXTEND(X, bd, 1) \
  TENON_X86_64_EXTEND(X, bq, 2) \
  TENON_X86_64_EXTEND(X, wd, 3) \
  TENON_X86_64_EXTEND(X, wq, 4) \
  TENON_X86_64_EXTEND(X, dq, 5) \
  /* Moving lanes. */ \
  TENON_X86_64_INTEGER(X, Punpcklbw,  "punpcklbw",  0x0F60, 0, 0) \
  TENON_X86_64_INTEGER(X, Punpcklwd,  "punpcklwd",  0x0F61, 0, 0) \
  TENON_X86_64_INTEGER(X, Punpckldq,  "punpckldq",  0x0F62, 0, 0) \
  TENON_X86_64_INTEGER(X, Punpcklqdq, "punpcklqdq", 0x0F6C, 0, 0) \
  TENON_X86_64_INTEGER(X, Punpckhbw,  "punpckhbw",  0x0F68, 0, 0) \
  TENON_X86_64_INTEGER(X, Punpckhwd,  "punpckhwd",  0x0F69, 0, 0) \
  TENON_X86_64_INTEGER(X, Punpckhdq,  "punpckhdq",  0x0F6A, 0, 0) \
  TENON_X86_64_INTEGER(X, Punpckhqdq, "punpckhqdq", 0x0F6D, 0, 0) \
  TENON_X86_64_INTEGER(X, Packsswb,   "packsswb",   0x0F63, 0, 0) \
  TENON_X86_64_INTEGER(X, Packssdw,   "packssdw",   0x0F6B, 0, 0) \
  TENON_X86_64_INTEGER(X, Packuswb,   "packuswb",   0x0F67, 0, 0) \
  TENON_X86_64_INTEGER(X, Packusdw,   "packusdw",   0x0F382B, 0, kSse41) \
  TENON_X86_64_INTEGER(X, Pshufb,     "pshufb",     0x0F3800, 0, kSsse3) \
  X(Pshufd,      "pshufd",      RegRmImm8, 0x66, 0x0F70, 0, kSse | kIntegers, {"dm"}) \
  X(Pshuflw,     "pshuflw",     RegRmImm8, 0xF2, 0x0F70, 0, kSse | kIntegers, {"dm"}) \
  X(Pshufhw,     "pshufhw",     RegRmImm8, 0xF3, 0x0F70, 0, kSse | kIntegers, {"dm"}) \
  X(Pslldq,      "pslldq",      RmImm8,    0x66, 0x0F73, 7, kSse | kIntegers, {"dt"}) \
  X(Psrldq,      "psrldq",      RmImm8,    0x66, 0x0F73, 3, kSse | kIntegers, {"dt"}) \
  X(Palignr,     "palignr",     RegRmImm8, 0x66, 0x0F3A0F, 0, kSse | kIntegers, {"dtm", 0, kSsse3}) \
  X(Shufps,      "shufps",      RegRmImm8, 0,    0x0FC6, 0, kSse, {"dtm"}) \
  X(Blendps,     "blendps",     RegRmImm8, 0x66, 0x0F3A0C, 0, kSse, {"dtm", 0, kSse41}) \
  X(Pblendw,     "pblendw",     RegRmImm8, 0x66, 0x0F3A0E, 0, kSse | kIntegers, {"dtm", 0, kSse41}) \
  X(Pblendvb,    "pblendvb",    RegRm,     0x66, 0x0F3810, 0, kXmm | kImpliesXmm0, {"dtu", 0, kSse41}) \
  X(Vpblendvb,   "vpblendvb",   RegRmReg,  0x66, 0x0F3A4C, 0, kVex | kXmm | kIntegers, {"duuu", 0, kAvx}) \
  X(Blendvps,    "blendvps",    RegRm,     0x66, 0x0F3814, 0, kXmm | kImpliesXmm0, {"dtu", 0, kSse41}) \
  X(Vblendvps,   "vblendvps",   RegRmReg,  0x66, 0x0F3A4A, 0, kVex | kXmm, {"duuu", 0, kAvx}) \
  X(Blendvpd,    "blendvpd",    RegRm,     0x66, 0x0F3815, 0, kXmm | kImpliesXmm0, {"dtu", 0, kSse41}) \
  X(Vblendvpd,   "vblendvpd",   RegRmReg,  0x66, 0x0F3A4B, 0, kVex | kXmm, {"duuu", 0, kAvx}) \
  X(Insertps,    "insertps",    RegRmImm8, 0x66, 0x0F3A21, 0, kSse, {"dtu", 0, kSse41}) \
  X(Pinsrw,      "pinsrw",      RegRmImm8, 0x66, 0x0FC4, 0, kSse, {"dtm"}) \
  X(Pinsrb,      "pinsrb",      RegRmImm8, 0x66, 0x0F3A20, 0, kSse, {"dtm", 0, kSse41}) \
  X(Pinsrd,      "pinsrd",      RegRmImm8, 0x66, 0x0F3A22, 0, kSse, {"dtm", 0, kSse41}) \
  X(Pinsrq,      "pinsrq",      RegRmImm8, 0x66, 0x0F3A22, 0, kSse | kQuad, {"dtm", 0, kSse41}) \
  X(Pextrw,      "pextrw",      RegRmImm8, 0x66, 0x0FC5, 0, kSse, {"du"}) \
  X(Pextrb,      "pextrb",      RmRegImm8, 0x66, 0x0F3A14, 0, kSse, {"du", 0, kSse41}) \
  X(Pextrd,      "pextrd",      RmRegImm8, 0x66, 0x0F3A16, 0, kSse, {"du", 0, kSse41}) \
  X(Pextrq,      "pextrq",      RmRegImm8, 0x66, 0x0F3A16, 0, kSse | kQuad, {"du", 0, kSse41}) \
  X(Pbroadcastb, "pbroadcastb", RegRm,     0x66, 0x0F3878, 0, kSse | kNarrowRm, {"dm", 0, kAvx2}) \
  X(Pbroadcastw, "pbroadcastw", RegRm,     0x66, 0x0F3879, 0, kSse | kNarrowRm, {"dm", 0, kAvx2}) \
  X(Pbroadcastd, "pbroadcastd", RegRm,     0x66, 0x0F3858, 0, kSse | kNarrowRm, {"dm", 0, kAvx2}) \
  X(Pbroadcastq, "pbroadcastq", RegRm,     0x66, 0x0F3859, 0, kSse | kNarrowRm, {"dm", 0, kAvx2}) \
  X(Permilps,    "permilps",    RegRm,     0x66, 0x0F380C, 0, kSse, {"dtm", 0, kAvx}) \
  X(Permilpd,    "permilpd",    RegRm,     0x66, 0x0F380D, 0, kSse, {"dtm", 0, kAvx}) \
  /* Only on ymm registers. */ \
  X(Extractf128, "extractf128", RmRegImm8, 0x66, 0x0F3A19, 0, kSse | kNarrowRm, {"du", 0, kAvx}) \
  X(Insertf128,  "insertf128",  RegRmImm8, 0x66, 0x0F3A18, 0, kSse | kNarrowRm, {"dtm", 0, kAvx}) \
  X(Perm2f128,   "perm2f128",   RegRmImm8, 0x66, 0x0F3A06, 0, kSse, {"dtm", 0, kAvx}) \
  X(Permq,       "permq",       RegRmImm8, 0x66, 0x0F3A00, 0, kSse | kQuad, {"dm", 0, kAvx2}) \
  X(Permd,       "permd",       RegRm,     0x66, 0x0F3836, 0, kSse, {"dtm", 0, kAvx2}) \
  /* Cryptography. */ \
  X(Aesenc,      "aesenc",      RegRm,     0x66, 0x0F38DC, 0, kSse, {"dtm", 0, kAes}) \
  X(Aesenclast,  "aesenclast",  RegRm,     0x66, 0x0F38DD, 0, kSse, {"dtm", 0, kAes}) \
  X(Aesdec,      "aesdec",      RegRm,     0x66, 0x0F38DE, 0, kSse, {"dtm", 0, kAes}) \
  X(Aesdeclast,  "aesdeclast",  RegRm,     0x66, 0x0F38DF, 0, kSse, {"dtm", 0, kAes}) \
  X(Aesimc,      "aesimc",      RegRm,     0x66, 0x0F38DB, 0, kSse, {"dm", 0, kAes}) \
  X(Aeskeygen,   "aeskeygenassist",RegRmImm8, 0x66, 0x0F3ADF, 0, kSse, {"dm", 0, kAes}) \
  X(Pclmulqdq,   "pclmulqdq",   RegRmImm8, 0x66, 0x0F3A44, 0, kSse, {"dtm", 0, kPclmul}) \
  X(Sha1rnds4,   "sha1rnds4",   RegRmImm8, 0,    0x0F3ACC, 0, kXmm, {"dtu", 0, kSha}) \
  X(Sha1nexte,   "sha1nexte",   RegRm,     0,    0x0F38C8, 0, kXmm, {"dtu", 0, kSha}) \
  X(Sha1msg1,    "sha1msg1",    RegRm,     0,    0x0F38C9, 0, kXmm, {"dtu", 0, kSha}) \
  X(Sha1msg2,    "sha1msg2",    RegRm,     0,    0x0F38CA, 0, kXmm, {"dtu", 0, kSha}) \
  X(Sha256msg1,  "sha256msg1",  RegRm,     0,    0x0F38CC, 0, kXmm, {"dtu", 0, kSha}) \
  X(Sha256msg2,  "sha256msg2",  RegRm,     0,    0x0F38CD, 0, kXmm, {"dtu", 0, kSha}) \
  X(Sha256rnds2, "sha256rnds2", RegRm,     0,    0x0F38CB, 0, kXmm | kImpliesXmm0, {"dtu", 0, kSha})
// clang-format on
