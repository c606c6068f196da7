#include "os/census.h"
#include "os/reaper.h"
#include "runtime/exit/safety.h"
#include "runtime/exit/step.h"

/* Idle workers get this long to reach their safe points. Nobody else is worth waiting for. */
enum { SETTLING_US = 1000 };

static void exit_released_early(quietus__exit *current, int code) {
  if (!quietus__reaper_would_help())
    return;
  quietus__thread_id running;
  for (uint64_t until = quietus__now_us() + SETTLING_US;
       (running = quietus__find_thread(quietus__is_unsafe, current)) != 0 &&
       quietus__now_us() < until;)
    quietus__yield();
  if (running || current->former_runner) {
    quietus__say(QUIETUS__TRACE, "no early release: another thread may still be running");
    return;
  }
  quietus__step_begin(current, (quietus__step){.kind = "the list of modules",
                                               .limit_ms = quietus__limits().grace_ms,
                                               .on_cut = quietus__ignore_cut});
  bool is_prepared = quietus__reaper_prepare();
  quietus__step_end(current);
  if (!is_prepared)
    return;
  quietus__say(QUIETUS__TRACE, "early release");
  quietus__exit_with_reaper(code);
}

void quietus_set_early_release(bool enabled) {
  atomic_store(&quietus__process()->release_early, enabled ? exit_released_early : NULL);
}
