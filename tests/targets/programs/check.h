/* Shared by the self-checking programs in this folder, which print only their failures and "ok". */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))
#define CHECK(condition) \
  ((condition) ? (void)0 : (void)printf("%s: line %d: %s\n", __func__, __LINE__, #condition))
/* Keeps the optimiser from knowing a value, or where a pointer goes. */
#define HIDE(value) __asm__ volatile("" : "+r"(value) : : "memory")
