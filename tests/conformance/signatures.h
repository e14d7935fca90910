// What each generated file of signatures includes. Such a file is compiled twice: by gcc with
// GCC_SIDE defined, and by the compiler under test. Each side calls the other side's functions.

#include <stdarg.h>

#ifdef GCC_SIDE
#define OUR(name) gcc_##name
#define THEIR(name) tested_##name
#else
#define OUR(name) tested_##name
#define THEIR(name) gcc_##name
#endif

struct Signature {
  int number;
  void (*caller)(void);
};

// Each table ends with a null caller.
extern const struct Signature gcc_signatures[], tested_signatures[];

void expect_at(int line, int holds);
void expect_equal_at(int line, int value, int wanted);
void escape(void* variable);

#define expect(holds) expect_at(__LINE__, holds)
#define expect_equal(value, wanted) expect_equal_at(__LINE__, value, wanted)
