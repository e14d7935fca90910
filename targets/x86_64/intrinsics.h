// LLVM's intrinsics for x86, by the row that each names. Clang writes all others as plain vector
// code.
#pragma once

#include "tenon/ir/system.h"
#include "tenon/targets/x86_64/instructions.h"

namespace tenon::x86_64 {

/// A TargetIntrinsic's details. That of a row which only sets the flags is the Cc that it asks
/// about.
enum : uint8_t { kShiftsByNumber = 0x40, kReversesOperands = 0x80 };

// clang-format off
#define TENON_COMPARING(before, after, row) \
  {before "eq" after, "n:vv", row, modifierOf(Cc::OrderedEqual)}, \
  {before "neq" after, "n:vv", row, modifierOf(Cc::UnorderedOrNotEqual)}, \
  {before "gt" after, "n:vv", row, modifierOf(Cc::A)}, \
  {before "ge" after, "n:vv", row, modifierOf(Cc::Ae)}, \
  {before "lt" after, "n:vv", row, modifierOf(Cc::A) | kReversesOperands}, \
  {before "le" after, "n:vv", row, modifierOf(Cc::Ae) | kReversesOperands}
#define TENON_TESTING(before, after, wideBefore, wideAfter, row) \
  {before "z" after " " wideBefore "z" wideAfter, "n:vv", row, modifierOf(Cc::E)}, \
  {before "c" after " " wideBefore "c" wideAfter, "n:vv", row, modifierOf(Cc::B)}, \
  {before "nzc" after " " wideBefore "nzc" wideAfter, "n:vv", row, modifierOf(Cc::A)}
#define TENON_STRING(kind, name, gives, operands, uses) \
  {.names = "sse42.pcmp" kind "str" name "128", .assembly = "pcmp" kind "str" gives " " operands, .constraints = (uses)}
#define TENON_STRINGS(kind, operands, inputs) \
  TENON_STRING(kind, "m", "m", operands, "={xmm0}," inputs), \
  TENON_STRING(kind, "i", "i", operands, "={cx}," inputs), \
  TENON_STRING(kind, "ia", "i", operands, "={@cca}," inputs ",~{cx}"), \
  TENON_STRING(kind, "ic", "i", operands, "={@ccc}," inputs ",~{cx}"), \
  TENON_STRING(kind, "io", "i", operands, "={@cco}," inputs ",~{cx}"), \
  TENON_STRING(kind, "is", "i", operands, "={@ccs}," inputs ",~{cx}"), \
  TENON_STRING(kind, "iz", "i", operands, "={@ccz}," inputs ",~{cx}")

inline constexpr auto kIntrinsics = [] {
  using namespace op;
  return std::to_array<TargetIntrinsic>({
      // Floats.
      {"sse.min.ps avx.min.ps.256", "v:vv", Minps},
      {"sse2.min.pd avx.min.pd.256", "v:vv", Minpd},
      {"sse.min.ss sse2.min.sd", "v:vv", FMin},
      {"sse.max.ps avx.max.ps.256", "v:vv", Maxps},
      {"sse2.max.pd avx.max.pd.256", "v:vv", Maxpd},
      {"sse.max.ss sse2.max.sd", "v:vv", FMax},
      {"sse.cmp.ps avx.cmp.ps.256", "v:vvc", Cmpps},
      {"sse.movmsk.ps avx.movmsk.ps.256", "n:v", Movmskps},
      {"sse41.round.ps avx.round.ps.256", "v:vc", Roundps},
      {"sse3.addsub.ps avx.addsub.ps.256", "v:vv", Addsubps},
      {"sse3.hadd.ps avx.hadd.ps.256", "v:vv", Haddps},
      {"sse3.hsub.ps avx.hsub.ps.256", "v:vv", Hsubps},
      {"sse41.blendvps avx.blendv.ps.256", "v:vvv", Blendvps},
      {"avx.vpermilvar.ps*", "v:vv", Permilps},
      {"fma.vfmaddsub.ps*", "v:vvv", Fmaddsubps},
      {"sse2.cmp.pd avx.cmp.pd.256", "v:vvc", Cmppd},
      {"sse2.movmsk.pd avx.movmsk.pd.256", "n:v", Movmskpd},
      {"sse41.round.pd avx.round.pd.256", "v:vc", Roundpd},
      {"sse3.addsub.pd avx.addsub.pd.256", "v:vv", Addsubpd},
      {"sse3.hadd.pd avx.hadd.pd.256", "v:vv", Haddpd},
      {"sse3.hsub.pd avx.hsub.pd.256", "v:vv", Hsubpd},
      {"sse41.blendvpd avx.blendv.pd.256", "v:vvv", Blendvpd},
      {"avx.vpermilvar.pd*", "v:vv", Permilpd},
      {"fma.vfmaddsub.pd*", "v:vvv", Fmaddsubpd},
      {"sse.cmp.ss sse2.cmp.sd", "v:vvc", FCmp},
      {"sse.rcp.ps avx.rcp.ps.256", "v:v", Rcpps},
      {"sse.rcp.ss", "v:v", Rcpss},
      {"sse.rsqrt.ps avx.rsqrt.ps.256", "v:v", Rsqrtps},
      {"sse.rsqrt.ss", "v:v", Rsqrtss},
      {"sse41.round.ss", "v:vvc", Roundss},
      {"sse41.round.sd", "v:vvc", Roundsd},
      {"sse41.dpps avx.dp.ps.256", "v:vvc", Dpps},
      {"sse41.dppd", "v:vvc", Dppd},
      {"sse41.insertps", "v:vvc", Insertps},
      {"sse2.cvtps2dq avx.cvt.ps2dq.256", "v:v", Cvtps2dq},
      {"sse2.cvttps2dq avx.cvtt.ps2dq.256", "v:v", Cvttps2dq},
      {"sse2.cvtpd2dq avx.cvt.pd2dq.256", "v:v", Cvtpd2dq},
      {"sse2.cvttpd2dq avx.cvtt.pd2dq.256", "v:v", Cvttpd2dq},
      {"sse2.cvtpd2ps avx.cvt.pd2.ps.256", "v:v", Cvtpd2ps},
      {"sse2.cvtsd2ss", "v:vv", Cvtsd2ss},
      {"sse.cvtss2si*", "n:v", Cvtss2si},
      {"sse.cvttss2si*", "n:v", Cvttss2si},
      {"sse2.cvtsd2si*", "n:v", Cvtsd2si},
      {"sse2.cvttsd2si*", "n:v", Cvttsd2si},
      {"vcvtps2ph.128 vcvtps2ph.256", "v:vc", Cvtps2ph},
      TENON_COMPARING("sse.comi", ".ss", Comiss),
      TENON_COMPARING("sse.ucomi", ".ss", Ucomiss),
      TENON_COMPARING("sse2.comi", ".sd", Comisd),
      TENON_COMPARING("sse2.ucomi", ".sd", Ucomisd),
      TENON_TESTING("sse41.ptest", "", "avx.ptest", ".256", Ptest),
      TENON_TESTING("avx.vtest", ".ps", "avx.vtest", ".ps.256", Testps),
      TENON_TESTING("avx.vtest", ".pd", "avx.vtest", ".pd.256", Testpd),
      // Integers.
      {"sse2.pmadd.wd avx2.pmadd.wd", "v:vv", Pmaddwd},
      {"sse2.psad.bw avx2.psad.bw", "v:vv", Psadbw},
      {"sse2.pmulh.w avx2.pmulh.w", "v:vv", Pmulhw},
      {"sse2.pmulhu.w avx2.pmulhu.w", "v:vv", Pmulhuw},
      {"sse2.pavg.b avx2.pavg.b", "v:vv", Pavgb},
      {"sse2.pavg.w avx2.pavg.w", "v:vv", Pavgw},
      {"sse2.packsswb.128 avx2.packsswb", "v:vv", Packsswb},
      {"sse2.packssdw.128 avx2.packssdw", "v:vv", Packssdw},
      {"sse2.packuswb.128 avx2.packuswb", "v:vv", Packuswb},
      {"sse41.packusdw avx2.packusdw", "v:vv", Packusdw},
      {"ssse3.phadd.w.128 avx2.phadd.w", "v:vv", Phaddw},
      {"ssse3.phadd.d.128 avx2.phadd.d", "v:vv", Phaddd},
      {"ssse3.phadd.sw.128 avx2.phadd.sw", "v:vv", Phaddsw},
      {"ssse3.phsub.w.128 avx2.phsub.w", "v:vv", Phsubw},
      {"ssse3.phsub.d.128 avx2.phsub.d", "v:vv", Phsubd},
      {"ssse3.phsub.sw.128 avx2.phsub.sw", "v:vv", Phsubsw},
      {"ssse3.pmadd.ub.sw.128 avx2.pmadd.ub.sw", "v:vv", Pmaddubsw},
      {"ssse3.pmul.hr.sw.128 avx2.pmul.hr.sw", "v:vv", Pmulhrsw},
      {"ssse3.pshuf.b.128 avx2.pshuf.b", "v:vv", Pshufb},
      {"ssse3.psign.b.128 avx2.psign.b", "v:vv", Psignb},
      {"ssse3.psign.w.128 avx2.psign.w", "v:vv", Psignw},
      {"ssse3.psign.d.128 avx2.psign.d", "v:vv", Psignd},
      {"sse2.pmovmskb.128 avx2.pmovmskb", "n:v", Pmovmskb},
      {"sse41.pblendvb avx2.pblendvb", "v:vvv", Pblendvb},
      {"sse41.mpsadbw avx2.mpsadbw", "v:vvc", Mpsadbw},
      {"sse41.phminposuw", "v:v", Phminposuw},
      {"avx2.permd avx2.permps", "v:vv", Permd, kReversesOperands},
      {"sse2.psll.w avx2.psll.w", "v:vv", Psllw},
      {"sse2.pslli.w avx2.pslli.w", "v:vn", Psllw, kShiftsByNumber},
      {"sse2.psll.d avx2.psll.d", "v:vv", Pslld},
      {"sse2.pslli.d avx2.pslli.d", "v:vn", Pslld, kShiftsByNumber},
      {"avx2.psllv.d*", "v:vv", Psllvd},
      {"sse2.psll.q avx2.psll.q", "v:vv", Psllq},
      {"sse2.pslli.q avx2.pslli.q", "v:vn", Psllq, kShiftsByNumber},
      {"avx2.psllv.q*", "v:vv", Psllvq},
      {"sse2.psrl.w avx2.psrl.w", "v:vv", Psrlw},
      {"sse2.psrli.w avx2.psrli.w", "v:vn", Psrlw, kShiftsByNumber},
      {"sse2.psrl.d avx2.psrl.d", "v:vv", Psrld},
      {"sse2.psrli.d avx2.psrli.d", "v:vn", Psrld, kShiftsByNumber},
      {"avx2.psrlv.d*", "v:vv", Psrlvd},
      {"sse2.psrl.q avx2.psrl.q", "v:vv", Psrlq},
      {"sse2.psrli.q avx2.psrli.q", "v:vn", Psrlq, kShiftsByNumber},
      {"avx2.psrlv.q*", "v:vv", Psrlvq},
      {"sse2.psra.w avx2.psra.w", "v:vv", Psraw},
      {"sse2.psrai.w avx2.psrai.w", "v:vn", Psraw, kShiftsByNumber},
      {"sse2.psra.d avx2.psra.d", "v:vv", Psrad},
      {"sse2.psrai.d avx2.psrai.d", "v:vn", Psrad, kShiftsByNumber},
      {"avx2.psrav.d*", "v:vv", Psravd},
      // Cryptography and bits.
      {"aesni.aesenc", "v:vv", Aesenc},
      {"aesni.aesenclast", "v:vv", Aesenclast},
      {"aesni.aesdec", "v:vv", Aesdec},
      {"aesni.aesdeclast", "v:vv", Aesdeclast},
      {"aesni.aesimc", "v:v", Aesimc},
      {"aesni.aeskeygenassist", "v:vc", Aeskeygen},
      {"pclmulqdq", "v:vvc", Pclmulqdq},
      {"sha1rnds4", "v:vvc", Sha1rnds4},
      {"sha256rnds2", "v:vvv", Sha256rnds2},
      {"sha1nexte", "v:vv", Sha1nexte},
      {"sha1msg1", "v:vv", Sha1msg1},
      {"sha1msg2", "v:vv", Sha1msg2},
      {"sha256msg1", "v:vv", Sha256msg1},
      {"sha256msg2", "v:vv", Sha256msg2},
      {"sse42.crc32.*", "n:nn", Crc32},
      {"bmi.pdep.*", "n:nn", Pdep},
      {"bmi.pext.*", "n:nn", Pext},
      {"bmi.bextr.*", "n:nn", Bextr, kReversesOperands},
      {"bmi.bzhi.*", "n:nn", Bzhi, kReversesOperands},
      // With effects, several results or many operands.
      {.names = "sse.sfence", .assembly = "sfence", .constraints = "~{memory}"},
      {.names = "sse2.lfence", .assembly = "lfence", .constraints = "~{memory}"},
      {.names = "sse2.mfence", .assembly = "mfence", .constraints = "~{memory}"},
      {.names = "sse2.clflush", .assembly = "clflush ($0)", .constraints = "r,~{memory}"},
      {.names = "sse.ldmxcsr", .assembly = "ldmxcsr ($0)", .constraints = "r,~{memory}"},
      {.names = "sse.stmxcsr", .assembly = "stmxcsr ($0)", .constraints = "r,~{memory}"},
      {.names = "rdrand.*", .assembly = "rdrand $0", .constraints = "=r,={@ccc}"},
      {.names = "rdseed.*", .assembly = "rdseed $0", .constraints = "=r,={@ccc}"},
      {.names = "rdtsc", .assembly = "rdtsc; shlq $$32, %rdx; orq %rdx, $0", .constraints = "={ax},~{dx}"},
      {.names = "rdtscp", .assembly = "rdtscp; shlq $$32, %rdx; orq %rdx, $0", .constraints = "={ax},={cx},~{dx}"},
      {.names = "xgetbv", .assembly = "xgetbv; shlq $$32, %rdx; orq %rdx, $0", .constraints = "={ax},{cx},~{dx}"},
      {.names = "addcarry.*", .assembly = "addb $$255, $0; adc $4, $1; setc $0", .constraints = "=&q,=&r,0,1,r"},
      {.names = "subborrow.*", .assembly = "addb $$255, $0; sbb $4, $1; setc $0", .constraints = "=&q,=&r,0,1,r"},
      TENON_STRINGS("i", "$3, $2, $1", "x,x,i"),
      TENON_STRINGS("e", "$5, $3, $1", "x,{ax},x,{dx},i")});
}();
// clang-format on

inline constexpr auto kIdioms =
    std::to_array<IdiomRow>({{Idiom::AverageUp, 1, kIntrinsics, "sse2.pavg.b"},
                             {Idiom::AverageUp, 2, kIntrinsics, "sse2.pavg.w"},
                             {Idiom::PackSigned, 2, kIntrinsics, "sse2.packsswb"},
                             {Idiom::PackSigned, 4, kIntrinsics, "sse2.packssdw"},
                             {Idiom::PackUnsigned, 2, kIntrinsics, "sse2.packuswb"},
                             {Idiom::PackUnsigned, 4, kIntrinsics, "sse41.packusdw"},
                             {Idiom::SumOfProducts, 2, kIntrinsics, "sse2.pmadd.wd"},
                             {Idiom::SumOfDistances, 1, kIntrinsics, "sse2.psad.bw"}});

#undef TENON_COMPARING
#undef TENON_TESTING
#undef TENON_STRING
#undef TENON_STRINGS

}  // namespace tenon::x86_64
