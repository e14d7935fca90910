// The rows of the instruction table for Advanced SIMD. instructions.h says what the columns mean.
#pragma once

// X(opcode, mnemonic, format, bits, operands, sizes of lanes, the Shape's arguments)
// clang-format off
#define TENON_AARCH64_VECTOR_INSTRUCTIONS(X) \
  /* Integers. */ \
  X(kVAdd,        "add",      VectorSized,      0x0E208400, "vvv",  15, "duu") \
  X(kVSub,        "sub",      VectorSized,      0x2E208400, "vvv",  15, "duu") \
  X(kVSqadd,      "sqadd",    VectorSized,      0x0E200C00, "vvv",  15, "duu") \
  X(kVUqadd,      "uqadd",    VectorSized,      0x2E200C00, "vvv",  15, "duu") \
  X(kVSqsub,      "sqsub",    VectorSized,      0x0E202C00, "vvv",  15, "duu") \
  X(kVUqsub,      "uqsub",    VectorSized,      0x2E202C00, "vvv",  15, "duu") \
  X(kVCmeq,       "cmeq",     VectorSized,      0x2E208C00, "vvv",  15, "duu") \
  X(kVCmgt,       "cmgt",     VectorSized,      0x0E203400, "vvv",  15, "duu") \
  X(kVCmge,       "cmge",     VectorSized,      0x0E203C00, "vvv",  15, "duu") \
  X(kVCmhi,       "cmhi",     VectorSized,      0x2E203400, "vvv",  15, "duu") \
  X(kVCmhs,       "cmhs",     VectorSized,      0x2E203C00, "vvv",  15, "duu") \
  X(kVCmtst,      "cmtst",    VectorSized,      0x0E208C00, "vvv",  15, "duu") \
  X(kVSshl,       "sshl",     VectorSized,      0x0E204400, "vvv",  15, "duu") \
  X(kVUshl,       "ushl",     VectorSized,      0x2E204400, "vvv",  15, "duu") \
  X(kVSqshl,      "sqshl",    VectorSized,      0x0E204C00, "vvv",  15, "duu") \
  X(kVUqshl,      "uqshl",    VectorSized,      0x2E204C00, "vvv",  15, "duu") \
  X(kVSrshl,      "srshl",    VectorSized,      0x0E205400, "vvv",  15, "duu") \
  X(kVUrshl,      "urshl",    VectorSized,      0x2E205400, "vvv",  15, "duu") \
  X(kVSqrshl,     "sqrshl",   VectorSized,      0x0E205C00, "vvv",  15, "duu") \
  X(kVUqrshl,     "uqrshl",   VectorSized,      0x2E205C00, "vvv",  15, "duu") \
  X(kVMul,        "mul",      VectorSized,      0x0E209C00, "vvv",   7, "duu") \
  X(kVSmax,       "smax",     VectorSized,      0x0E206400, "vvv",   7, "duu") \
  X(kVUmax,       "umax",     VectorSized,      0x2E206400, "vvv",   7, "duu") \
  X(kVSmin,       "smin",     VectorSized,      0x0E206C00, "vvv",   7, "duu") \
  X(kVUmin,       "umin",     VectorSized,      0x2E206C00, "vvv",   7, "duu") \
  X(kVSabd,       "sabd",     VectorSized,      0x0E207400, "vvv",   7, "duu") \
  X(kVUabd,       "uabd",     VectorSized,      0x2E207400, "vvv",   7, "duu") \
  X(kVShadd,      "shadd",    VectorSized,      0x0E200400, "vvv",   7, "duu") \
  X(kVUhadd,      "uhadd",    VectorSized,      0x2E200400, "vvv",   7, "duu") \
  X(kVSrhadd,     "srhadd",   VectorSized,      0x0E201400, "vvv",   7, "duu") \
  X(kVUrhadd,     "urhadd",   VectorSized,      0x2E201400, "vvv",   7, "duu") \
  X(kVShsub,      "shsub",    VectorSized,      0x0E202400, "vvv",   7, "duu") \
  X(kVUhsub,      "uhsub",    VectorSized,      0x2E202400, "vvv",   7, "duu") \
  X(kVMla,        "mla",      VectorSized,      0x0E209400, "vvv",   7, "dtuu") \
  X(kVMls,        "mls",      VectorSized,      0x2E209400, "vvv",   7, "dtuu") \
  X(kVSqdmulh,    "sqdmulh",  VectorSized,      0x0E20B400, "vvv",   6, "duu") \
  X(kVSqrdmulh,   "sqrdmulh", VectorSized,      0x2E20B400, "vvv",   6, "duu") \
  X(kVPmul,       "pmul",     VectorSized,      0x2E209C00, "vvv",   1, "duu") \
  X(kVSqrdmlah,   "sqrdmlah", VectorSized,      0x2E008400, "vvv",   6, "dtuu", 0, kRdm) \
  X(kVSqrdmlsh,   "sqrdmlsh", VectorSized,      0x2E008C00, "vvv",   6, "dtuu", 0, kRdm) \
  X(kVSdot,       "sdot",     VectorPlain,      0x0E809400, "Wbb",   1, "dtuu", 0, kDotprod) \
  X(kVUdot,       "udot",     VectorPlain,      0x2E809400, "Wbb",   1, "dtuu", 0, kDotprod) \
  X(kVAnd,        "and",      VectorPlain,      0x0E201C00, "bbb",  15, "duu") \
  X(kVBic,        "bic",      VectorPlain,      0x0E601C00, "bbb",  15, "duu") \
  X(kVOrr,        "orr",      VectorPlain,      0x0EA01C00, "bbb",  15, "duu") \
  X(kVOrn,        "orn",      VectorPlain,      0x0EE01C00, "bbb",  15, "duu") \
  X(kVEor,        "eor",      VectorPlain,      0x2E201C00, "bbb",  15, "duu") \
  X(kVBsl,        "bsl",      VectorPlain,      0x2E601C00, "bbb",  15, "dtuu") \
  X(kVBit,        "bit",      VectorPlain,      0x2EA01C00, "bbb",  15, "dtuu") \
  X(kVBif,        "bif",      VectorPlain,      0x2EE01C00, "bbb",  15, "dtuu") \
  X(kVMvn,        "mvn",      VectorPlain,      0x2E205800, "bb",   15, "du") \
  X(kVRbit,       "rbit",     VectorPlain,      0x2E605800, "bb",    1, "du") \
  X(kVNeg,        "neg",      VectorSized,      0x2E20B800, "vv",   15, "du") \
  X(kVAbs,        "abs",      VectorSized,      0x0E20B800, "vv",   15, "du") \
  X(kVSqabs,      "sqabs",    VectorSized,      0x0E207800, "vv",   15, "du") \
  X(kVSqneg,      "sqneg",    VectorSized,      0x2E207800, "vv",   15, "du") \
  X(kVSuqadd,     "suqadd",   VectorSized,      0x0E203800, "vv",   15, "dtu") \
  X(kVUsqadd,     "usqadd",   VectorSized,      0x2E203800, "vv",   15, "dtu") \
  X(kVClz,        "clz",      VectorSized,      0x2E204800, "vv",    7, "du") \
  X(kVCls,        "cls",      VectorSized,      0x0E204800, "vv",    7, "du") \
  X(kVRev64,      "rev64",    VectorSized,      0x0E200800, "vv",    7, "du") \
  X(kVRev32,      "rev32",    VectorSized,      0x2E200800, "vv",    3, "du") \
  X(kVRev16,      "rev16",    VectorSized,      0x0E201800, "vv",    1, "du") \
  X(kVCnt,        "cnt",      VectorSized,      0x0E205800, "vv",    1, "du") \
  X(kVCmeqZero,   "cmeq",     VectorSized,      0x0E209800, "vv0",  15, "du") \
  X(kVCmgtZero,   "cmgt",     VectorSized,      0x0E208800, "vv0",  15, "du") \
  X(kVCmgeZero,   "cmge",     VectorSized,      0x2E208800, "vv0",  15, "du") \
  X(kVCmltZero,   "cmlt",     VectorSized,      0x0E20A800, "vv0",  15, "du") \
  X(kVCmleZero,   "cmle",     VectorSized,      0x2E209800, "vv0",  15, "du") \
  X(kVUrecpe,     "urecpe",   VectorPlain,      0x0EA1C800, "vv",    4, "du") \
  X(kVUrsqrte,    "ursqrte",  VectorPlain,      0x2EA1C800, "vv",    4, "du") \
  /* Across lanes. Each is followed by its like for pairs of lanes. */ \
  X(kVAddv,       "addv",     VectorSized,      0x0E31B800, "sv",    7, "du") \
  X(kVAddp,       "addp",     VectorSized,      0x0E20BC00, "vvv",  15, "duu") \
  X(kVSmaxv,      "smaxv",    VectorSized,      0x0E30A800, "sv",    7, "du") \
  X(kVSmaxp,      "smaxp",    VectorSized,      0x0E20A400, "vvv",   7, "duu") \
  X(kVUmaxv,      "umaxv",    VectorSized,      0x2E30A800, "sv",    7, "du") \
  X(kVUmaxp,      "umaxp",    VectorSized,      0x2E20A400, "vvv",   7, "duu") \
  X(kVSminv,      "sminv",    VectorSized,      0x0E31A800, "sv",    7, "du") \
  X(kVSminp,      "sminp",    VectorSized,      0x0E20AC00, "vvv",   7, "duu") \
  X(kVUminv,      "uminv",    VectorSized,      0x2E31A800, "sv",    7, "du") \
  X(kVUminp,      "uminp",    VectorSized,      0x2E20AC00, "vvv",   7, "duu") \
  X(kVSaddlv,     "saddlv",   VectorSized,      0x0E303800, "Sv",    7, "du") \
  X(kVSaddlp,     "saddlp",   VectorSized,      0x0E202800, "hv",    7, "du") \
  X(kVUaddlv,     "uaddlv",   VectorSized,      0x2E303800, "Sv",    7, "du") \
  X(kVUaddlp,     "uaddlp",   VectorSized,      0x2E202800, "hv",    7, "du") \
  X(kVSadalp,     "sadalp",   VectorSized,      0x0E206800, "hv",    7, "dtu") \
  X(kVUadalp,     "uadalp",   VectorSized,      0x2E206800, "hv",    7, "dtu") \
  /* Long, wide and narrow. The signed form comes first. */ \
  X(kVSaddl,      "saddl",    VectorSized,      0x0E200000, "wvv",   7, "duu") \
  X(kVUaddl,      "uaddl",    VectorSized,      0x2E200000, "wvv",   7, "duu") \
  X(kVSsubl,      "ssubl",    VectorSized,      0x0E202000, "wvv",   7, "duu") \
  X(kVUsubl,      "usubl",    VectorSized,      0x2E202000, "wvv",   7, "duu") \
  X(kVSmull,      "smull",    VectorSized,      0x0E20C000, "wvv",   7, "duu") \
  X(kVUmull,      "umull",    VectorSized,      0x2E20C000, "wvv",   7, "duu") \
  X(kVSmlal,      "smlal",    VectorSized,      0x0E208000, "wvv",   7, "dtuu") \
  X(kVUmlal,      "umlal",    VectorSized,      0x2E208000, "wvv",   7, "dtuu") \
  X(kVSmlsl,      "smlsl",    VectorSized,      0x0E20A000, "wvv",   7, "dtuu") \
  X(kVUmlsl,      "umlsl",    VectorSized,      0x2E20A000, "wvv",   7, "dtuu") \
  X(kVSaddw,      "saddw",    VectorSized,      0x0E201000, "wwv",   7, "duu") \
  X(kVUaddw,      "uaddw",    VectorSized,      0x2E201000, "wwv",   7, "duu") \
  X(kVSsubw,      "ssubw",    VectorSized,      0x0E203000, "wwv",   7, "duu") \
  X(kVUsubw,      "usubw",    VectorSized,      0x2E203000, "wwv",   7, "duu") \
  X(kVSqdmull,    "sqdmull",  VectorSized,      0x0E20D000, "wvv",   6, "duu") \
  X(kVPmull,      "pmull",    VectorSized,      0x0E20E000, "wvv",   1, "duu") \
  X(kVRaddhn,     "raddhn",   VectorSized,      0x2E204000, "vww",   7, "duu") \
  X(kVRsubhn,     "rsubhn",   VectorSized,      0x2E206000, "vww",   7, "duu") \
  X(kVXtn,        "xtn",      VectorSized,      0x0E212800, "vw",    7, "du") \
  X(kVSqxtn,      "sqxtn",    VectorSized,      0x0E214800, "vw",    7, "du") \
  X(kVUqxtn,      "uqxtn",    VectorSized,      0x2E214800, "vw",    7, "du") \
  X(kVSqxtun,     "sqxtun",   VectorSized,      0x2E212800, "vw",    7, "du") \
  /* Shifts by a constant. */ \
  X(kVShl,        "shl",      VectorShiftLeft,  0x0F005400, "vv#",  15, "du") \
  X(kVSshll,      "sshll",    VectorShiftLeft,  0x0F00A400, "wv#",   7, "du") \
  X(kVUshll,      "ushll",    VectorShiftLeft,  0x2F00A400, "wv#",   7, "du") \
  X(kVSli,        "sli",      VectorShiftLeft,  0x2F005400, "vv#",  15, "dtu") \
  X(kVSqshlu,     "sqshlu",   VectorShiftLeft,  0x2F006400, "vv#",  15, "du") \
  X(kVSshr,       "sshr",     VectorShiftRight, 0x0F000400, "vv#",  15, "du") \
  X(kVUshr,       "ushr",     VectorShiftRight, 0x2F000400, "vv#",  15, "du") \
  X(kVSsra,       "ssra",     VectorShiftRight, 0x0F001400, "vv#",  15, "dtu") \
  X(kVUsra,       "usra",     VectorShiftRight, 0x2F001400, "vv#",  15, "dtu") \
  X(kVSri,        "sri",      VectorShiftRight, 0x2F004400, "vv#",  15, "dtu") \
  X(kVShrn,       "shrn",     VectorShiftRight, 0x0F008400, "vw#",   7, "du") \
  X(kVRshrn,      "rshrn",    VectorShiftRight, 0x0F008C00, "vw#",   7, "du") \
  X(kVSqshrn,     "sqshrn",   VectorShiftRight, 0x0F009400, "vw#",   7, "du") \
  X(kVUqshrn,     "uqshrn",   VectorShiftRight, 0x2F009400, "vw#",   7, "du") \
  X(kVSqrshrn,    "sqrshrn",  VectorShiftRight, 0x0F009C00, "vw#",   7, "du") \
  X(kVUqrshrn,    "uqrshrn",  VectorShiftRight, 0x2F009C00, "vw#",   7, "du") \
  X(kVSqshrun,    "sqshrun",  VectorShiftRight, 0x2F008400, "vw#",   7, "du") \
  X(kVSqrshrun,   "sqrshrun", VectorShiftRight, 0x2F008C00, "vw#",   7, "du") \
  X(kVScvtfFixed, "scvtf",    VectorShiftRight, 0x0F00E400, "vv#",  12, "du") \
  X(kVUcvtfFixed, "ucvtf",    VectorShiftRight, 0x2F00E400, "vv#",  12, "du") \
  X(kVFcvtzsFixed,"fcvtzs",   VectorShiftRight, 0x0F00FC00, "vv#",  12, "du") \
  X(kVFcvtzuFixed,"fcvtzu",   VectorShiftRight, 0x2F00FC00, "vv#",  12, "du") \
  /* Floats. */ \
  X(kVFadd,       "fadd",     VectorFloat,      0x0E20D400, "vvv",  12, "duu") \
  X(kVFsub,       "fsub",     VectorFloat,      0x0EA0D400, "vvv",  12, "duu") \
  X(kVFmul,       "fmul",     VectorFloat,      0x2E20DC00, "vvv",  12, "duu") \
  X(kVFdiv,       "fdiv",     VectorFloat,      0x2E20FC00, "vvv",  12, "duu") \
  X(kVFmaxnm,     "fmaxnm",   VectorFloat,      0x0E20C400, "vvv",  12, "duu") \
  X(kVFminnm,     "fminnm",   VectorFloat,      0x0EA0C400, "vvv",  12, "duu") \
  X(kVFmax,       "fmax",     VectorFloat,      0x0E20F400, "vvv",  12, "duu") \
  X(kVFmin,       "fmin",     VectorFloat,      0x0EA0F400, "vvv",  12, "duu") \
  X(kVFabd,       "fabd",     VectorFloat,      0x2EA0D400, "vvv",  12, "duu") \
  X(kVFmulx,      "fmulx",    VectorFloat,      0x0E20DC00, "vvv",  12, "duu") \
  X(kVFrecps,     "frecps",   VectorFloat,      0x0E20FC00, "vvv",  12, "duu") \
  X(kVFrsqrts,    "frsqrts",  VectorFloat,      0x0EA0FC00, "vvv",  12, "duu") \
  X(kVFcmeq,      "fcmeq",    VectorFloat,      0x0E20E400, "vvv",  12, "duu") \
  X(kVFcmge,      "fcmge",    VectorFloat,      0x2E20E400, "vvv",  12, "duu") \
  X(kVFcmgt,      "fcmgt",    VectorFloat,      0x2EA0E400, "vvv",  12, "duu") \
  X(kVFacge,      "facge",    VectorFloat,      0x2E20EC00, "vvv",  12, "duu") \
  X(kVFacgt,      "facgt",    VectorFloat,      0x2EA0EC00, "vvv",  12, "duu") \
  X(kVFmla,       "fmla",     VectorFloat,      0x0E20CC00, "vvv",  12, "dtuu") \
  X(kVFmls,       "fmls",     VectorFloat,      0x0EA0CC00, "vvv",  12, "dtuu") \
  X(kVFmulLane,   "fmul",     VectorByElement,  0x0F809000, "vve",  12, "duu") \
  X(kVFmlaLane,   "fmla",     VectorByElement,  0x0F801000, "vve",  12, "dtuu") \
  X(kVFmlsLane,   "fmls",     VectorByElement,  0x0F805000, "vve",  12, "dtuu") \
  X(kVFaddp,      "faddp",    VectorFloat,      0x2E20D400, "vvv",  12, "duu") \
  X(kVFmaxp,      "fmaxp",    VectorFloat,      0x2E20F400, "vvv",  12, "duu") \
  X(kVFminp,      "fminp",    VectorFloat,      0x2EA0F400, "vvv",  12, "duu") \
  X(kVFmaxnmp,    "fmaxnmp",  VectorFloat,      0x2E20C400, "vvv",  12, "duu") \
  X(kVFminnmp,    "fminnmp",  VectorFloat,      0x2EA0C400, "vvv",  12, "duu") \
  X(kVFabs,       "fabs",     VectorFloat,      0x0EA0F800, "vv",   12, "du") \
  X(kVFneg,       "fneg",     VectorFloat,      0x2EA0F800, "vv",   12, "du") \
  X(kVFsqrt,      "fsqrt",    VectorFloat,      0x2EA1F800, "vv",   12, "du") \
  X(kVFrintm,     "frintm",   VectorFloat,      0x0E219800, "vv",   12, "du") \
  X(kVFrintp,     "frintp",   VectorFloat,      0x0EA18800, "vv",   12, "du") \
  X(kVFrintz,     "frintz",   VectorFloat,      0x0EA19800, "vv",   12, "du") \
  X(kVFrinta,     "frinta",   VectorFloat,      0x2E218800, "vv",   12, "du") \
  X(kVFrintn,     "frintn",   VectorFloat,      0x0E218800, "vv",   12, "du") \
  X(kVFrinti,     "frinti",   VectorFloat,      0x2EA19800, "vv",   12, "du") \
  X(kVFrintx,     "frintx",   VectorFloat,      0x2E219800, "vv",   12, "du") \
  X(kVFrecpe,     "frecpe",   VectorFloat,      0x0EA1D800, "vv",   12, "du") \
  X(kVFrsqrte,    "frsqrte",  VectorFloat,      0x2EA1D800, "vv",   12, "du") \
  X(kVScvtf,      "scvtf",    VectorFloat,      0x0E21D800, "vv",   12, "du") \
  X(kVUcvtf,      "ucvtf",    VectorFloat,      0x2E21D800, "vv",   12, "du") \
  X(kVFcvtzs,     "fcvtzs",   VectorFloat,      0x0EA1B800, "vv",   12, "du") \
  X(kVFcvtzu,     "fcvtzu",   VectorFloat,      0x2EA1B800, "vv",   12, "du") \
  X(kVFcvtns,     "fcvtns",   VectorFloat,      0x0E21A800, "vv",   12, "du") \
  X(kVFcvtnu,     "fcvtnu",   VectorFloat,      0x2E21A800, "vv",   12, "du") \
  X(kVFcvtms,     "fcvtms",   VectorFloat,      0x0E21B800, "vv",   12, "du") \
  X(kVFcvtmu,     "fcvtmu",   VectorFloat,      0x2E21B800, "vv",   12, "du") \
  X(kVFcvtps,     "fcvtps",   VectorFloat,      0x0EA1A800, "vv",   12, "du") \
  X(kVFcvtpu,     "fcvtpu",   VectorFloat,      0x2EA1A800, "vv",   12, "du") \
  X(kVFcvtas,     "fcvtas",   VectorFloat,      0x0E21C800, "vv",   12, "du") \
  X(kVFcvtau,     "fcvtau",   VectorFloat,      0x2E21C800, "vv",   12, "du") \
  X(kVFcvtl,      "fcvtl",    VectorPlain,      0x0E617800, "wv",    4, "du") \
  X(kVFcvtn,      "fcvtn",    VectorPlain,      0x0E616800, "vw",    4, "du") \
  X(kVFcvtxn,     "fcvtxn",   VectorPlain,      0x2E616800, "vw",    4, "du") \
  X(kVFcvtlHalf,  "fcvtl",    VectorPlain,      0x0E217800, "wv",    2, "du") \
  X(kVFcvtnHalf,  "fcvtn",    VectorPlain,      0x0E216800, "vw",    2, "du") \
  /* Moving lanes. */ \
  X(kVUzp1,       "uzp1",     VectorSized,      0x0E001800, "vvv",  15, "duu") \
  X(kVUzp2,       "uzp2",     VectorSized,      0x0E005800, "vvv",  15, "duu") \
  X(kVTrn1,       "trn1",     VectorSized,      0x0E002800, "vvv",  15, "duu") \
  X(kVTrn2,       "trn2",     VectorSized,      0x0E006800, "vvv",  15, "duu") \
  X(kVZip1,       "zip1",     VectorSized,      0x0E003800, "vvv",  15, "duu") \
  X(kVZip2,       "zip2",     VectorSized,      0x0E007800, "vvv",  15, "duu") \
  X(kVExt,        "ext",      VectorExtract,    0x2E000000, "bbb#",  1, "duu") \
  X(kVTbl,        "tbl",      VectorPlain,      0x0E000000, "bTb",   1, "duu") \
  X(kVTbx,        "tbx",      VectorPlain,      0x0E001000, "bTb",   1, "dtuu") \
  X(kVDupLane,    "dup",      VectorLane,       0x0E000400, "ve",   15, "du") \
  X(kVDup,        "dup",      VectorLane,       0x0E000C00, "vr",   15, "du") \
  X(kVIns,        "ins",      VectorLane,       0x4E001C00, "er",   15, "dtu") \
  X(kVInsLane,    "ins",      VectorTwoLanes,   0x6E000400, "eE",   15, "dtu") \
  X(kVUmov,       "umov",     VectorLane,       0x0E003C00, "re",   15, "du") \
  X(kVSmov,       "smov",     VectorLane,       0x0E002C00, "re",    3, "du") \
  X(kVMovi,       "movi",     VectorImmediate,  0x0F000400, "v",     8, "d") \
  /* Cryptography. */ \
  X(kVAese,       "aese v{}.16b, v{}.16b", Fixed, 0x4E284800, "", 0, "dtu", 0, kAes) \
  X(kVAesd,       "aesd v{}.16b, v{}.16b", Fixed, 0x4E285800, "", 0, "dtu", 0, kAes) \
  X(kVAesmc,      "aesmc v{}.16b, v{}.16b", Fixed, 0x4E286800, "", 0, "du", 0, kAes) \
  X(kVAesimc,     "aesimc v{}.16b, v{}.16b", Fixed, 0x4E287800, "", 0, "du", 0, kAes) \
  X(kVPmull64,    "pmull v{}.1q, v{}.1d, v{}.1d", Fixed, 0x0EE0E000, "", 0, "duu", 0, kAes) \
  X(kVSha1c,      "sha1c q{}, s{}, v{}.4s", Fixed, 0x5E000000, "", 0, "dtuu", 0, kSha2) \
  X(kVSha1p,      "sha1p q{}, s{}, v{}.4s", Fixed, 0x5E001000, "", 0, "dtuu", 0, kSha2) \
  X(kVSha1m,      "sha1m q{}, s{}, v{}.4s", Fixed, 0x5E002000, "", 0, "dtuu", 0, kSha2) \
  X(kVFrecpxS,    "frecpx s{}, s{}", Fixed, 0x5EA1F800, "", 0, "du") \
  X(kVFrecpxD,    "frecpx d{}, d{}", Fixed, 0x5EE1F800, "", 0, "du") \
  X(kVSha1h,      "sha1h s{}, s{}", Fixed, 0x5E280800, "", 0, "du", 0, kSha2) \
  X(kVSha1su0,    "sha1su0 v{}.4s, v{}.4s, v{}.4s", Fixed, 0x5E003000, "", 0, "dtuu", 0, kSha2) \
  X(kVSha256su1,  "sha256su1 v{}.4s, v{}.4s, v{}.4s", Fixed, 0x5E006000, "", 0, "dtuu", 0, kSha2) \
  X(kVSha1su1,    "sha1su1 v{}.4s, v{}.4s", Fixed, 0x5E281800, "", 0, "dtu", 0, kSha2) \
  X(kVSha256su0,  "sha256su0 v{}.4s, v{}.4s", Fixed, 0x5E282800, "", 0, "dtu", 0, kSha2) \
  X(kVSha256h,    "sha256h q{}, q{}, v{}.4s", Fixed, 0x5E004000, "", 0, "dtuu", 0, kSha2) \
  X(kVSha256h2,   "sha256h2 q{}, q{}, v{}.4s", Fixed, 0x5E005000, "", 0, "dtuu", 0, kSha2)
// clang-format on
