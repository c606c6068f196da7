#include "os/clock.h"
#include "os/reaper.h"
#include "runtime/message.h"
#include "runtime/step.h"
#include "runtime/stopping.h"

/* Idle workers get this long to reach their safe points. Nobody else is worth waiting for. */
enum { SETTLING_US = 1000 };

static void go_without(void) {}

static void exit_released_early(int code) {
  if (!quietus__reaper_would_help())
    return;
  quietus__thread_id running;
  for (uint64_t until = quietus__now_us() + SETTLING_US;
       (running = quietus__find_unsafe_thread()) != 0 && quietus__now_us() < until;)
    quietus__yield();
  if (running || quietus__was_taken_over()) {
    quietus__trace("no early release: another thread may still be running");
    return;
  }
  quietus__step_begin((quietus__step){.kind = "the list of modules",
                                      .limit_ms = atomic_load(&quietus__process()->grace_ms),
                                      .on_expiry = go_without});
  bool is_prepared = quietus__reaper_prepare();
  quietus__step_end();
  if (!is_prepared)
    return;
  quietus__trace("early release");
  quietus__exit_with_reaper(code);
}

void quietus_set_early_release(bool enabled) {
  atomic_store(&quietus__process()->release_early, enabled ? exit_released_early : NULL);
}
