// Finds every reference on a stack, from the maps that Tenon emits. This is C, for a language's
// runtime to include or copy, and the same on every target. docs/stack-maps.md is its contract.
#pragma once

#include <stdint.h>
#include <stdlib.h>

enum { TENON_STACK_MAP_VERSION = 1, TENON_FROM_STACK_POINTER = 255, TENON_REGISTERS = 32 };

/// One call. Offsets are from the CFA: the stack pointer before the frame's function was called.
struct tenon_stack_map {
  int32_t return_address;  ///< As a distance from this field.
  uint8_t version;
  uint8_t cfa_register;  ///< The CFA is this register + cfa_offset.
  uint16_t run_count;
  int32_t cfa_offset;
  int32_t return_address_offset;
  uint32_t live_registers;   ///< Bit n: register n holds a reference.
  uint32_t saved_registers;  ///< Bit n: the caller's register n is in this frame.
  // An offset follows for each saved register, then an offset and a count for each run of
  // references in the frame.
};

/// `root` holds a reference, which may be null or point outside the heap. The visitor may change
/// it.
typedef void tenon_visitor(void** root, void* context);

// The linker defines these. A program may have no static roots.
extern const int32_t __start_tenon_stack_maps[] __attribute__((visibility("hidden")));
extern const int32_t __stop_tenon_stack_maps[] __attribute__((visibility("hidden")));
extern void* __start_tenon_roots[] __attribute__((weak, visibility("hidden")));
extern void* __stop_tenon_roots[] __attribute__((weak, visibility("hidden")));

/// Where the map of `return_address` is in a table of `size` places, or the free place for it.
static inline const struct tenon_stack_map** tenon_probe(const struct tenon_stack_map** table,
                                                         size_t size, const char* return_address) {
  size_t i = (uintptr_t)return_address % size;
  while (table[i] && (const char*)table[i] + table[i]->return_address != return_address) {
    i = (i + 1) % size;
  }
  return &table[i];
}

/// Null if the address follows no call that has a map. The first use builds an index, and so must
/// not race with another.
static inline const struct tenon_stack_map* tenon_find_map(const void* return_address) {
  static const struct tenon_stack_map** table;
  // A map takes at least six words, so the table is at most half full.
  const size_t size = (size_t)(__stop_tenon_stack_maps - __start_tenon_stack_maps) / 3 | 1;
  if (!table) {
    table = (const struct tenon_stack_map**)calloc(size, sizeof(void*));
    if (!table) abort();
    for (const int32_t* word = __start_tenon_stack_maps; word < __stop_tenon_stack_maps;) {
      const struct tenon_stack_map* map = (const struct tenon_stack_map*)word;
      if (map->version != TENON_STACK_MAP_VERSION) abort();
      *tenon_probe(table, size, (const char*)map + map->return_address) = map;
      word =
          (const int32_t*)(map + 1) + __builtin_popcount(map->saved_registers) + 2 * map->run_count;
    }
  }
  return *tenon_probe(table, size, (const char*)return_address);
}

/// Visits each root once, from the frame that made a `collects` call up to the first frame that has
/// no map. The first two arguments are that call's.
static inline void tenon_walk_stack(const void* return_address, void* stack_pointer,
                                    tenon_visitor* visit, void* context) {
  void** homes[TENON_REGISTERS] = {0};  // Where each register of the current frame is stored.
  uint32_t visited = 0;                 // A frame and its caller may share a register.
  char* cfa = (char*)stack_pointer;
  for (const struct tenon_stack_map* map; (map = tenon_find_map(return_address));) {
    if (map->cfa_register != TENON_FROM_STACK_POINTER) cfa = (char*)*homes[map->cfa_register];
    cfa += map->cfa_offset;

    for (uint32_t rest = map->live_registers & ~visited; rest; rest &= rest - 1) {
      visit(homes[__builtin_ctz(rest)], context);
    }
    visited = (visited | map->live_registers) & ~map->saved_registers;

    const int32_t* next = (const int32_t*)(map + 1);
    for (uint32_t rest = map->saved_registers; rest; rest &= rest - 1) {
      homes[__builtin_ctz(rest)] = (void**)(cfa + *next++);
    }
    for (unsigned run = 0; run < map->run_count; ++run, next += 2) {
      for (int32_t i = 0; i < next[1]; ++i) visit((void**)(cfa + next[0]) + i, context);
    }
    return_address = *(void**)(cfa + map->return_address_offset);
  }
}

/// Visits the references that have fixed addresses.
static inline void tenon_visit_static_roots(tenon_visitor* visit, void* context) {
  for (void** root = __start_tenon_roots; root < __stop_tenon_roots; ++root) visit(root, context);
}
