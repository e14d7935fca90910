// words.tig in C, where a character needs no string, and a string is freed once it is dead.
#include "checks.h"

enum { kBucketCount = 16381 };

ARRAY(string, unsigned char)
struct entry {
  struct string* word;
  long count;
  struct entry* next;
};
ARRAY(buckets, struct entry*)

static struct buckets* table;
static long state = 1;

static long next_random(long bound) {
  state = state * 16807 % 2147483647;
  return state - divide(state, bound) * bound;
}

static struct string* substring(struct string* s, long first, long size) {
  REQUIRE(first >= 0 && size >= 0 && size <= s->length - first, "substring out of bounds");
  struct string* part = allocate(sizeof *part + size);
  part->length = size;
  memcpy(part->elements, s->elements + first, size);
  return part;
}

static struct string* new_text(long size) {
  if (size <= 1) return new_string(1, next_random(4) == 0 ? ' ' : 'a' + next_random(7));
  struct string* left = new_text(size / 2);
  struct string* right = new_text(size - size / 2);
  struct string* both = allocate(sizeof *both + size);
  both->length = size;
  memcpy(both->elements, left->elements, left->length);
  memcpy(both->elements + left->length, right->elements, right->length);
  free(left), free(right);
  return both;
}

static int equal(struct string* a, struct string* b) {
  return a->length == b->length && memcmp(a->elements, b->elements, a->length) == 0;
}

static long hash(struct string* word) {
  long h = 0;
  for (long i = 0; i < word->length; ++i) h = (h * 31 + AT(word, i)) % kBucketCount;
  return h;
}

static long tally(struct string* word) {
  const long bucket = hash(word);
  struct entry* e = AT(table, bucket);
  while (e && !equal(OF(e)->word, word)) e = OF(e)->next;
  if (e) {
    free(word);
  } else {
    e = allocate(sizeof *e);
    *e = (struct entry){word, 0, AT(table, bucket)};
    AT(table, bucket) = e;
  }
  return ++OF(e)->count;
}

int main(void) {
  table = new_buckets(kBucketCount, NULL);
  struct string* text = new_text(100000);
  long total = 0;
  for (long round = 1; round <= 15 * ROUNDS; ++round) {
    long start = 0;
    for (long i = 0; i < text->length; ++i) {
      if (AT(text, i) != ' ') continue;
      if (i > start) total += tally(substring(text, start, i - start));
      start = i + 1;
    }
  }
  printf("%ld\n", total);
}
