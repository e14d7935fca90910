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

struct Machine {
  int memory[2000];
  void* next;
} machine;
void* labels[2];

FRAME int difference(int a, int b) { return a - b; }
int (*volatile subtract)(int, int) = difference;

// The arguments change places through ip, which then looks as if it held a target.
FRAME int jumpsFar(int a, int b, struct Machine* state, int (*step)(int, int)) {
  if (!step) {
    labels[0] = &&increment;
    labels[1] = &&triple;
    return 0;
  }
  int result = step(b, a);
  goto* state->next;
increment:
  return result + 1;
triple:
  return result * 3;
}

volatile int one = 1;
int main(void) {
  jumpsFar(0, 0, 0, 0);
  machine.next = labels[1];
  return passesConstants(callee) != 1100.75 || reachesFar(one) != 4 * 21 ||
         jumpsFar(one, 5, &machine, subtract) != 12;
}
