// Uses the parts of a C library that are written in assembly: start-up, system calls, atomics,
// thread pointers, setjmp and floating point. It prints the same with any library.
#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static __thread long own = 5;
static long total;
static sigjmp_buf resume;

static void* work(void* step) {
  for (int i = 0; i < 2000; ++i) {
    char* text = malloc(i + 32);
    snprintf(text, 32, "%ld", own += (long)step);
    pthread_mutex_lock(&lock);
    total += strtol(text, NULL, 10) + strlen(text);
    pthread_mutex_unlock(&lock);
    free(text);
  }
  return NULL;
}

static void jump_back(int number) { siglongjmp(resume, number); }
static int compare(const void* a, const void* b) { return *(const int*)a - *(const int*)b; }

int main(void) {
  pthread_t threads[4];
  for (long i = 0; i < 4; ++i) pthread_create(&threads[i], NULL, work, (void*)i);
  for (int i = 0; i < 4; ++i) pthread_join(threads[i], NULL);
  printf("%ld %ld\n", total, own);

  signal(SIGUSR1, jump_back);
  if (sigsetjmp(resume, 1) == 0) raise(SIGUSR1), puts("not interrupted");

  int numbers[100];
  for (int i = 0; i < 100; ++i) numbers[i] = i * 37 % 101;
  qsort(numbers, 100, sizeof *numbers, compare);
  printf("%d %d\n", numbers[10], numbers[99]);

  for (volatile double x = -2.75; x < 9; x += 1.875) {
    int quotient;
    const long double rest = remquol(x * 7, 1.5L, &quotient);
    printf("%.9f %.9f %.5f %.9f %ld ", sqrt(fabs(x)), fma(x, x, -1), sqrtf(fabs(x)), pow(1.5, x), lrint(x));
    printf("%.9Lf %.9Lf %.9Lf %.9Lf %lld ", fmodl(x * 9, 2.5L), sqrtl(fabsl(x)), expl(x), rintl(x), llrintl(x));
    printf("%.9Lf %d %.9f\n", rest, quotient % 8, sin(x) + strtod("1e-3", NULL));
    fesetround(FE_UPWARD);
    volatile long up = lrint(x);
    fesetround(FE_TONEAREST);
    printf("%ld\n", up);
  }
}
