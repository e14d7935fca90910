// Ends a Csmith program that is still running after 30 ms of processor time. Most need far less,
// and nearly all the others would never stop.

#include <sys/time.h>

__attribute__((constructor)) static void limit_time(void) {
  static const struct itimerval limit = {.it_value = {.tv_usec = 30000}};
  setitimer(ITIMER_VIRTUAL, &limit, 0);
}
