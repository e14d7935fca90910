// Counts kinds of characters. Clang vectorises `total`.
int getchar(void);
int printf(const char*, ...);

static int counts[4];

__attribute__((noinline)) static int kind(int c) {
  switch (c) {
    case ' ': case '\n': return printf("_") - 1;
    case 'a': case 'e': case 'i': case 'o': case 'u': return 1;
    default: return c >= '0' && c <= '9' ? 2 : 3;
  }
}

__attribute__((noinline)) int total(const int* numbers, unsigned count) {
  int sum = 0;
  for (unsigned i = 0; i < count; ++i) sum += numbers[i];
  return sum;
}

int main(int argc, char** argv) {
  int text[64], length = 0;
  for (int c; length < 64 && (c = getchar()) >= 0;) ++counts[kind(text[length++] = c)];
  printf(" %d %d %d %d %d\n", counts[1], counts[2], counts[3], total(text, length), argc + EXTRA);
}
