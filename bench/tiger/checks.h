// Tiger's data and checks, for the C version of each benchmark. Compile with -fwrapv.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((cold, noinline, noreturn)) static void fail(const char* message, int line) {
  fprintf(stderr, "%d: error: %s\n", line, message);
  exit(1);
}

#define REQUIRE(holds, message) ((holds) ? (void)0 : fail(message, __LINE__))

static inline void* allocate(size_t bytes) {
  void* memory = malloc(bytes);
  REQUIRE(memory, "out of memory");
  return memory;
}

/// Defines `struct NAME`, and `new_NAME` to make one.
#define ARRAY(NAME, ELEMENT)                                                       \
  struct NAME {                                                                    \
    long length;                                                                   \
    ELEMENT elements[];                                                            \
  };                                                                               \
  static inline struct NAME* new_##NAME(long length, ELEMENT value) {              \
    REQUIRE(length >= 0, "negative length");                                       \
    struct NAME* array = allocate(sizeof(struct NAME) + length * sizeof(ELEMENT)); \
    array->length = length;                                                        \
    for (long i = 0; i < length; ++i) array->elements[i] = value;                  \
    return array;                                                                  \
  }
ARRAY(ints, long)

/// `array[index]`, to read or to assign.
#define AT(array, index)                                                       \
  (*({                                                                         \
    __auto_type checked = (array);                                             \
    const unsigned long position = (index);                                    \
    REQUIRE(position < (unsigned long)checked->length, "index out of bounds"); \
    &checked->elements[position];                                              \
  }))

/// `record`, which must not be nil.
#define OF(record)                         \
  ({                                       \
    __auto_type present = (record);        \
    REQUIRE(present, "nil has no fields"); \
    present;                               \
  })

static inline long divide(long dividend, long divisor) {
  REQUIRE(divisor != 0, "division by zero");
  return divisor == -1 ? -dividend : dividend / divisor;
}
