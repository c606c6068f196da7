#include "os/clock.h"

#include <sched.h>
#include <time.h>
#include <unistd.h>

uint64_t quietus__now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void quietus__relax(void) {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

void quietus__sleep_ms(unsigned duration) {
  struct timespec span = {duration / 1000, (long)(duration % 1000) * 1000000};
  nanosleep(&span, NULL);
}

void quietus__yield(void) { sched_yield(); }

unsigned quietus__processor_count(void) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
    return (unsigned)CPU_COUNT(&allowed);
  long online = sysconf(_SC_NPROCESSORS_ONLN);
  return online > 0 ? (unsigned)online : 1;
}
