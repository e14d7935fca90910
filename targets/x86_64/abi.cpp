#include "tenon/targets/x86_64/abi.h"

#include <algorithm>

#include "tenon/ir/system.h"
#include "tenon/ir/variadics.h"
#include "tenon/targets/x86_64/assembly.h"
#include "tenon/targets/x86_64/intrinsics.h"

namespace tenon::x86_64 {
namespace {

constexpr unsigned kEightbyte = 8;

enum class Class : uint8_t { None, Integer, Sse, SseUp, X87, X87Up, Memory };

Class classOf(Type type, bool isFirstEightbyte) {
  if (type.isInteger()) return Class::Integer;
  if (type == kF80) return isFirstEightbyte ? Class::X87 : Class::X87Up;
  return isFirstEightbyte ? Class::Sse : Class::SseUp;
}

Class merge(Class first, Class second) {
  if (first == second || first == Class::None) return second;
  const auto either = [&](Class wanted) { return first == wanted || second == wanted; };
  if (either(Class::Memory)) return Class::Memory;
  if (either(Class::Integer)) return Class::Integer;
  return either(Class::X87) || either(Class::X87Up) ? Class::Memory : Class::Sse;
}

/// System V AMD64, 3.2.3: the type that carries each eightbyte, or none for class MEMORY. An
/// eightbyte has no type if it is padding, or the rest of an f80 or an f128.
std::optional<std::array<Type, 2>> classifyEightbytes(const Aggregate& aggregate) {
  if (aggregate.bytes > 2 * kEightbyte) return {};
  std::array<Class, 2> classes{};
  for (const auto& [offset, type] : aggregate.fields) {
    if (offset % std::bit_ceil(type.bytes()) != 0) return {};
    const unsigned first = offset / kEightbyte;
    for (unsigned i = first; i < classes.size() && i * kEightbyte < offset + type.bytes(); ++i) {
      classes[i] = merge(classes[i], classOf(type, i == first));
    }
  }
  if (classes == std::array{Class::X87, Class::X87Up}) return {{kF80, kVoid}};
  if (classes == std::array{Class::Sse, Class::SseUp}) return {{kF128, kVoid}};

  std::array<Type, 2> types;
  for (unsigned i = 0; i < classes.size(); ++i) {
    const bool isShort = aggregate.bytes <= i * kEightbyte + kF32.bytes();
    switch (classes[i]) {
      case Class::None: break;
      case Class::Integer: types[i] = isShort ? kI32 : kI64; break;
      case Class::Sse:
      case Class::SseUp: types[i] = isShort ? kF32 : kF64; break;
      default: return {};
    }
  }
  return types;
}

StructRoute routeByEightbytes(const Aggregate& aggregate, StructUse use) {
  StructRoute route{.otherwise = MemoryRoute::Block, .alignment = aggregate.alignment};
  const auto types = classifyEightbytes(aggregate);
  if (!types || ((*types)[0] == kF80 && !use.isResult)) return route;
  route.parts.emplace();
  for (uint32_t offset = 0; const Type type : *types) {
    if (!type.isVoid())
      route.parts->push_back({type, offset, std::min(type.bytes(), aggregate.bytes - offset)});
    offset += kEightbyte;
  }
  return route;
}

/// System V AMD64 ABI, 3.5.7: two offsets count up through one area of saved registers.
Value takeVariadic(Builder& builder, Value list, Type type) {
  if (type == kF80) return takeFromStack(builder, list, kOverflowArea, type);
  const int32_t field = type.isFloat() ? kFloatOffset : kGeneralOffset;
  const Value offset = builder.load(kI32, list, field, kVaListField);
  const Value end =
      builder.binary(Opcode::Add, offset, type.isFloat() || type.bits() > 64 ? 16 : 8);
  const Value fits =
      builder.compare(Condition::Ule, end, type.isFloat() ? kSaveAreaBytes : kGeneralSaveBytes);
  builder.store(list, field, builder.select(fits, end, offset), kVaListField);
  const Value distance = builder.resize(offset, kI64, Extension::Zero);
  const Value saved =
      builder.binary(Opcode::Add, builder.load(kI64, list, kSaveArea, kVaListField), distance);
  return takeFromStack(builder, list, kOverflowArea, type, fits, saved);
}

constexpr System kSystem{
    .architectures = "x86_64 amd64",
    .environments = "gnu musl",
    .farCodeModels = "3 4",
    .ownRequests = "cf-protection-* no_caller_saved_registers",
    .threadGuardBase = "fs",
    .kernelGuardBase = "gs",
    .guardsByThread = true,
    .neededFeatures = "cmov sse sse2 x87",
    .floatFeatures = "sse sse2 x87",
    .harmlessFeatures =
        "cx8 fxsr mmx sse* 3dnow* 64bit adx aes amx-* apxf avx* bmi* ccmp cf cldemote clflushopt "
        "clwb clzero cmpccxadd crc32 cx16 egpr enqcmd ermsb evex512 f16c false-deps-* fast-* fma* "
        "fsgsbase fsrm gfni hreset inline-asm-use-gpr32 invpcid kl lwp lzcnt movbe movdir* movrs "
        "mwaitx ndd nf nopl pclmul pconfig pku popcnt ppx prefer-* prefetch* prfchw ptwrite "
        "push2pop2 raoint rdpid rdpru rdrnd rdseed rtm sahf serialize sgx sha* shstk slow-* sm3 "
        "sm4 "
        "ssse3 tbm tsxldtrk uintr usermsr vaes vpclmulqdq vzeroupper waitpkg wbnoinvd widekl xop "
        "xsave* zu",
    .features = kFeatures,
    .wideVectors = kSse3 | kSsse3 | kSse41 | kSse42 | kAvx,
    .widerVectorFeature = "avx512",
    .narrowProcessors = "x86-64 x86-64-v2 x86-64-v3 generic",
    .intrinsicPrefix = "x86.",
    .intrinsics = kIntrinsics,
    .idioms = kIdioms,
    .stackPointer = "rsp esp sp",
    .framePointer = "rbp ebp bp",
    .assembly = &kAssemblyDialect};

}  // namespace

/// System V AMD64, 3.2.
Convention systemV() {
  return {.name = "System V",
          .arguments = {{rdi, rsi, rdx, rcx, r8, r9},
                        {xmm(0), xmm(1), xmm(2), xmm(3), xmm(4), xmm(5), xmm(6), xmm(7)}},
          .results = {{rax, rdx}, {xmm(0), xmm(1)}},
          .preserved = RegisterSet::of({rbx, rbp, r12, r13, r14, r15}),
          .preservedFloatBytes = 16,
          .rules = {.routeOf = routeByEightbytes,
                    .alignsStackFully = true,
                    .spareResult = rcx,
                    .spareVectorResults = {xmm(2), xmm(3)}},
          .redZoneBytes = kRedZoneBytes,
          .returnsResultAddress = true,
          .floatCount = rax,
          .tailCallTarget = r11};
}

/// Microsoft's "x64 calling convention".
Convention win64() {
  return {.name = "win64",
          .arguments = {{rcx, rdx, r8, r9}, {xmm(0), xmm(1), xmm(2), xmm(3)}},
          .results = {{rax}, {xmm(0)}},
          .preserved = RegisterSet::of({rbx, rbp, rsi, rdi, r12, r13, r14, r15}) |
                       RegisterSet::range(xmm(6), xmm(15)),
          .preservedFloatBytes = 16,
          .rules = {.isPositional = true},
          .shadowBytes = 32,
          .returnsResultAddress = true,
          .tailCallTarget = r11};
}

// The next four are clang's, from its attribute reference.

Convention preserveMost() {
  Convention convention = systemV();
  convention.name = "preserve-most";
  convention.preserved = RegisterSet::range(rax, r15) - RegisterSet::of({rsp, r11});
  return convention;
}

Convention preserveAll() {
  Convention convention = preserveMost();
  convention.name = "preserve-all";
  convention.preserved |= RegisterSet::range(xmm(0), xmm(15));
  return convention;
}

Convention noCallerSaved() {
  Convention convention = preserveAll();
  convention.name = "no-caller-saved";
  convention.preserved.add(r11);
  return convention;
}

Convention preserveNone() {
  Convention convention = systemV();
  convention.name = "preserve-none";
  convention.arguments.general = {r12, r13, r14, r15, rdi, rsi, rdx, rcx, r8, r9, r11, rax};
  convention.preserved = RegisterSet::of({rbp});
  convention.tailCallTarget = r10;
  return convention;
}

CDialect cDialect() {
  return {.system = &kSystem,
          .longDouble = kF80,
          .vectors = CDialect::Vectors::Sse,
          .rounding = {10, {1, 3, 2, 0}},
          .stackPointerInContext = 160,
          .vaListBytes = 24,
          .takeArgument = takeVariadic};
}

}  // namespace tenon::x86_64
