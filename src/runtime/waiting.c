#include "runtime/waiting.h"

#include "os/clock.h"

static const uint64_t tick_us = (uint64_t)QUIETUS__TICK_MS * 1000;

bool quietus__is_busy(quietus__thread *thread) {
  /* In this order: a thread that leaves its region goes on running. */
  return atomic_load(&thread->regions) || atomic_load(&thread->activity) == QUIETUS__RUNNING;
}

bool quietus__has_waited(const quietus__wait *wait, unsigned duration_ms) {
  return wait->spent_us >= (uint64_t)duration_ms * 1000;
}

bool quietus__wait_a_little(quietus__state *state, quietus__wait *wait) {
  uint64_t before = quietus__now_us();
  quietus__wakeup_wait(&state->progress, QUIETUS__TICK_MS / 2);
  uint64_t elapsed = quietus__now_us() - before;
  wait->spent_us += elapsed < tick_us ? elapsed : tick_us;
  return elapsed >= tick_us / 4;
}
