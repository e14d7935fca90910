// A copying collector that knows Tenon only through docs/stack-maps.md. It collects at every
// allocation and ruins the old space, so a reference that the maps missed would show at once.
#include <stdio.h>
#include <string.h>

#include "stack_walker.h"

/// Precedes each object, whose last `references` words are references.
struct header {
  size_t words;
  size_t references;
  void** copy;
};

enum { kSpaceBytes = 1 << 20, kSpaces = 3 };
static _Alignas(struct header) char spaces[kSpaces][kSpaceBytes];
static char* from;
static char* to = spaces[0];
static char* top = spaces[0];
static size_t collections;

static void** fields_of(struct header* header) { return (void**)(header + 1); }

static struct header* place(size_t words, size_t references) {
  struct header* header = (struct header*)top;
  if (words > kSpaceBytes || (char*)(fields_of(header) + words) > to + kSpaceBytes) {
    fputs("out of memory\n", stderr);
    exit(1);
  }
  *header = (struct header){words, references, NULL};
  top = (char*)(fields_of(header) + words);
  return header;
}

static void forward(void** root, void* context) {
  (void)context;
  if ((uintptr_t)*root - sizeof(struct header) - (uintptr_t)from >= kSpaceBytes) return;
  struct header* old = (struct header*)*root - 1;
  if (!old->copy) {
    old->copy = fields_of(place(old->words, old->references));
    memcpy(old->copy, *root, old->words * sizeof(void*));
  }
  *root = old->copy;
}

/// Called by `call collects`. It must not be inlined, since it reads its own return address.
__attribute__((noinline)) void* allocate_object(void* stack_pointer, size_t words,
                                                size_t references) {
  const size_t used = top - to;
  from = to;
  top = to = spaces[++collections % kSpaces];
  tenon_walk_stack(__builtin_return_address(0), stack_pointer, forward, NULL);
  tenon_visit_static_roots(forward, NULL);
  for (struct header* next = (struct header*)to; (char*)next < top;) {
    void** end = fields_of(next) + next->words;
    for (void** field = end - next->references; field < end; ++field) forward(field, NULL);
    next = (struct header*)end;
  }
  memset(from, 0xdb, used);
  return memset(fields_of(place(words, references)), 0, words * sizeof(void*));
}
