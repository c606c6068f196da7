/* The OS contracts, for the model. It has Windows' four strategies, and no streams or watchdog. */
#include "checker.h"

#include "os/census.h"
#include "os/clock.h"
#include "os/module.h"
#include "os/process.h"
#include "os/streams.h"
#include "runtime/flush.h"
#include "runtime/profiles.h"
#include "runtime/step.h"

static void *locals[MOST_THREADS];

uint64_t quietus__now_ns(void) { return model_now_us() * 1000; }
void quietus__relax(void) {}
void quietus__sleep_ms(unsigned duration) { model_block(NULL, duration != QUIETUS__FOREVER); }
void quietus__yield(void) {}
bool quietus__wakeup_open(quietus__wakeup *wakeup) { return wakeup != NULL; }
void quietus__wakeup_poke(quietus__wakeup *wakeup) { atomic_store(&wakeup->signal, 1); }

void quietus__wakeup_wait(quietus__wakeup *wakeup, unsigned timeout_ms) {
  model_block(&wakeup->signal, timeout_ms != QUIETUS__FOREVER);
  atomic_store(&wakeup->signal, 0);
}

quietus__thread_id quietus__self_id(void) { return model_self() + 1; }
quietus__thread_id quietus__main_thread(void) { return 1; }
void *quietus__local_get(const quietus__local *local) {
  return local ? locals[model_self()] : NULL;
}

bool quietus__local_set(const quietus__local *local, void *value) {
  locals[model_self()] = value;
  return local != NULL;
}

quietus__thread_id quietus__find_thread(quietus__thread_test test) {
  for (unsigned i = 0; i < MOST_THREADS; i++)
    if (model_is_alive(i) && test(i + 1))
      return i + 1;
  return 0;
}

bool quietus__thread_is_writing(quietus__thread_id id) { return !id; }
bool quietus__thread_is_settled(quietus__thread_id id) { return id != 0; }
void *quietus__module_share(void *state, size_t mark) { return mark ? state : NULL; }
bool quietus__module_is_executable(void) { return true; }
bool quietus__is_detaching(void) { return false; }
quietus_strategy quietus__effective_strategy(quietus_strategy asked) { return asked; }
const char *quietus__last_call_name(quietus_strategy strategy) {
  return quietus_strategy_name(strategy);
}
void quietus__last_call(quietus_strategy strategy, int code) { model_end(strategy, code); }
int quietus__visible_code(int code) { return code; }
bool quietus__can_risk_blocking(void) { return true; }
bool quietus__was_taken_over(void) { return false; }
bool quietus__is_former_runner(quietus__thread_id id) { return !id; }
void quietus__step_interrupt(void) { model_fail("the exit was entered twice"); }

/* What has no part in the protocol. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)
void quietus__local_open(quietus__local *local, void (*at_thread_end)(void *value)) {}
void quietus__wakeup_watch(quietus__wakeup *wakeup, unsigned duration_us) {}
void quietus__refuse_cancellation(void) {}
void quietus__module_follow_destructors(void) {}
void quietus__os_thread_join(quietus__os_thread *thread) {}
void quietus__write_error(const char *text, size_t size) {}
void quietus__streams_open(void) {}
void quietus__watchdog_open(quietus__watchdog *watchdog) {}
void quietus__watchdog_settle(quietus__watchdog *watchdog) {}
void quietus__arm_deadline(quietus__state *state) {}
void quietus__step_begin(quietus__step step) {}
void quietus__step_end(void) {}
void quietus__hold_pipe_signal(void) {}
void quietus__release_pipe_signal(void) {}
void quietus__restart_flush(void) {}
void quietus__flush_streams(quietus__state *state) {}
void quietus__flush_unlisted_streams(quietus__state *state) {}
void quietus__check_leaks(quietus__state *state) {}
void quietus__write_profiles(quietus__state *state, quietus_strategy strategy,
                             bool executable_has_finished) {}
// NOLINTEND(misc-unused-parameters)
