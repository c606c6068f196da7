#include "runtime/waiting.h"

#include "os/clock.h"

/* About what it costs to sleep and be woken. */
enum { WATCH_US = 30 };

static const uint64_t tick_us = (uint64_t)QUIETUS__TICK_MS * 1000;

bool quietus__is_busy(quietus__thread *thread) {
  /* In this order: a thread that leaves its region goes on running. */
  return atomic_load(&thread->regions) || atomic_load(&thread->activity) == QUIETUS__RUNNING;
}

bool quietus__has_waited(const quietus__wait *wait, unsigned duration_ms) {
  return wait->spent_us >= (uint64_t)duration_ms * 1000;
}

bool quietus__wait_a_little(quietus__state *state, quietus__wait *wait, quietus__thread *thread) {
  /* It may have stopped before it could see this, so the caller has to look again. Not if another
   * waiter made the change: the two would keep each other awake. */
  bool is_news = atomic_exchange(&state->awaited, thread) != thread;
  if (is_news && (!wait->has_begun || wait->awaited != thread)) {
    *wait = (quietus__wait){wait->spent_us, thread, true};
    return false;
  }
  uint64_t before = quietus__now_us();
  if (atomic_load(&state->thread_count) <= atomic_load(&state->processors))
    quietus__wakeup_watch(&state->progress, WATCH_US);
  quietus__wakeup_wait(&state->progress, QUIETUS__TICK_MS / 2);
  uint64_t elapsed = quietus__now_us() - before;
  wait->spent_us += elapsed < tick_us ? elapsed : tick_us;
  return elapsed >= tick_us / 4;
}
