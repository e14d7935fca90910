#include <stdlib.h>

extern int total;
void add(int x);
int square(int x);

int main(int argc, char** argv) {
  add(square(3));
  add(square(4));
  return argc == 2 && total == atoi(argv[1]) ? 0 : 1;
}
