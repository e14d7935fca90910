// Feeds random inputs to calls of intrinsics, and prints a hash of what each returns and stores.
// tests/harness/suites/intrinsics.py writes the calls.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { kBytes = 256, kRounds = 60 };

static uint64_t state, hash;
static _Alignas(64) unsigned char memory[kBytes];

static uint64_t next(void) {
  state = state * 6364136223846793005U + 1442695040888963407U;
  return state >> 32 | state << 32;
}

// Each input leans on the edges of its own lanes, which may be of any size.
__attribute__((noinline)) static void fillIntegers(void* to, size_t bytes) {
  const size_t lane = 1U << next() % 4;
  const unsigned style = next() % 4;
  for (size_t at = 0; at < bytes; at += lane) {
    const uint64_t top = 1ULL << (8 * lane - 1);
    const uint64_t edges[] = {0, 1, -1ULL, top, top - 1, top + 1};
    const uint64_t value = style == 0 ? next() % 80 - 12 : style == 1 ? edges[next() % 6] : next();
    memcpy((char*)to + at, &value, lane < bytes ? lane : bytes);
  }
}

// Never a NaN, whose payload depends on the order of operands. Often a tie, or equal to another.
static double anyNumber(void) {
  if (next() % 2 == 0) return (double)(int)(next() % 15 - 7) / 2;
  return (double)(int32_t)next() / (double)(1 + next() % 100000);
}

__attribute__((noinline)) static void fillFloats(void* to, size_t bytes) {
  for (size_t at = 0; at < bytes / sizeof(float); ++at) {
    const float value = (float)anyNumber();
    memcpy((float*)to + at, &value, sizeof value);
  }
}

__attribute__((noinline)) static void fillDoubles(void* to, size_t bytes) {
  for (size_t at = 0; at < bytes / sizeof(double); ++at) {
    const double value = anyNumber();
    memcpy((double*)to + at, &value, sizeof value);
  }
}

// For gathers. As an index of 32 bits or of 64, it stays within `memory`.
__attribute__((noinline)) static void fillIndices(void* to, size_t bytes) {
  for (size_t at = 0; at < bytes / sizeof(uint64_t); ++at) {
    const uint64_t value = next() % 16;
    memcpy((uint64_t*)to + at, &value, sizeof value);
  }
}

__attribute__((noinline)) static void note(const void* from, size_t bytes) {
  for (size_t at = 0; at < bytes; ++at) hash = (hash ^ ((const uint8_t*)from)[at]) * 0x100000001B3;
}

__attribute__((noinline)) static void check(const char* name, void (*call)(void)) {
  state = hash = 1;
  for (int round = 0; round < kRounds; ++round) call();
  printf("%s %016llx\n", name, (unsigned long long)hash);
}
