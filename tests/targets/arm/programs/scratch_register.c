// ip carries the target of an indirect tail call, and is also the scratch register for float
// constants and for offsets that an instruction cannot reach.
#define FRAME __attribute__((noinline))

typedef double Callee(double, float, double);

FRAME double sum(double a, float b, double c) { return a + b + c; }
Callee* volatile callee = sum;

FRAME double passesConstants(Callee* next) { return next(100.25, 1000.5f, 0.0); }

FRAME int reachesFar(int n) {
  volatile struct {
    char byte;
    short half;
    int word;
    double number;
  } fields[7000];
  static const int places[] = {0, 16, 64, 256, 2048, 6999};
  int total = 0;
#pragma clang loop unroll(full)
  for (int i = 0; i < 6; ++i) {
    fields[places[i]].byte = fields[places[i]].half = fields[places[i]].word = n + i;
    fields[places[i]].number = n + i;
  }
#pragma clang loop unroll(full)
  for (int i = 0; i < 6; ++i) {
    total += fields[places[i]].byte + fields[places[i]].half + fields[places[i]].word +
             (int)fields[places[i]].number;
  }
  return total;
}

volatile int one = 1;
int main(void) { return passesConstants(callee) != 1100.75 || reachesFar(one) != 4 * 21; }
