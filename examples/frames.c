// Three kinds of frame. The comments in the assembly say why each save and restore is there:
//
//   tenon compile examples/frames.c --emit asm --target aarch64
#include <stdio.h>

// A leaf needs no frame.
__attribute__((noinline)) int average(int a, int b) { return (a + b) / 2; }

// The values that live across a call need registers that the callee preserves.
int paths(int width, int height) {
  if (width == 0 || height == 0) return 1;
  return paths(width - 1, height) + paths(width, height - 1);
}

// Arguments that do not fit in registers arrive on the stack.
__attribute__((noinline)) int sum(int a, int b, int c, int d, int e, int f, int g, int h, int i) {
  return a + b + c + d + e + f + g + h + i;
}

int main(void) {
  printf("%d %d %d\n", average(3, 9), paths(8, 8), sum(1, 2, 3, 4, 5, 6, 7, 8, 9));
  return 0;
}
