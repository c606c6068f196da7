#include "probe/delays.h"

#include "probe/platform.h"
#include "probe/uses.h"

enum { EARLY_MS = 20, KILL_WINDOW_MS = 200, LINGER_MS = 10, LAST_USES = 3, NO_TARGET = 0xff };

/* Drawn from the seed. Each early delay is spent by counting it down. */
static atomic_int first_use_delays, last_use_delays, woken_delays, trap_delays;
static unsigned hold_ms;
static bool second_exit_wins;

static _Atomic uint32_t uses_so_far[PROBE_MAX_TARGETS];
static atomic_bool main_has_signalled;
static atomic_int phase, sleepers;

static bool amplifying(void) { return probe_own && probe_shared->mode == PROBE_AMPLIFY; }

/* SplitMix64. */
static unsigned draw(uint64_t *state, unsigned bound) {
  uint64_t value = *state += 0x9e3779b97f4a7c15U;
  value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9U;
  value = (value ^ value >> 27) * 0x94d049bb133111ebU;
  return (unsigned)((value ^ value >> 31) % bound);
}

void delays_start(void) {
  uint64_t state = probe_shared->seed;
  atomic_store(&first_use_delays, draw(&state, 4) != 0);
  atomic_store(&last_use_delays, draw(&state, 8) != 0 ? LAST_USES : 0);
  atomic_store(&woken_delays, draw(&state, 2) != 0);
  atomic_store(&trap_delays, 2);
  hold_ms = 20 + draw(&state, 25);
  second_exit_wins = draw(&state, 8) != 0;
  atomic_store(&phase, PHASE_RUNNING);
  atomic_store(&sleepers, 0);
}

/* Many locks share a page offset, so one that matches by that alone spends no early delay. With
 * nothing to go on, any lock may be the one. */
static void classify(probe_use *use) {
  bool is_possible = !probe_shared->target_count && probe_class_of(use->call) == PROBE_LOCK;
  use->target = NO_TARGET;
  for (uint32_t i = 0; i < probe_shared->target_count; i++) {
    if (probe_shared->targets[i].site == use->site)
      use->target = (uint8_t)i;
    is_possible = is_possible || probe_shared->targets[i].page_offset == (use->object & 0xfff);
  }
  if (is_possible || use->target != NO_TARGET)
    use->flags |= USE_IS_TARGET;
}

static bool spend(atomic_int *delays) {
  return atomic_load(delays) > 0 && atomic_fetch_sub(delays, 1) > 0;
}

/* A thread that is starting, ending or told to stop takes its lock just before the exit, where
 * holding the exit back would come too late. */
static bool is_due_early(const probe_use *use) {
  if (use->target == NO_TARGET && probe_shared->target_count)
    return false;
  bool among_last =
      use->target != NO_TARGET && atomic_fetch_add(&uses_so_far[use->target], 1) + LAST_USES >=
                                      probe_shared->targets[use->target].uses;
  return (among_last && spend(&last_use_delays)) || (use->count == 1 && spend(&first_use_delays)) ||
         (atomic_load(&main_has_signalled) && spend(&woken_delays));
}

void delay_at(probe_use *use) {
  if (!use || !amplifying() || use->phase != PHASE_RUNNING)
    return;
  if (use->count == 1)
    classify(use);
  bool exiting = atomic_load(&phase) != PHASE_RUNNING;
  if (!exiting && platform_is_main_thread()) {
    if (probe_class_of(use->call) == PROBE_SIGNAL)
      atomic_store(&main_has_signalled, true);
    return;
  }
  if (!(use->flags & USE_IS_TARGET) || platform_holds_loader_lock() ||
      !(exiting ? atomic_load(&phase) == PHASE_LAST_CALL || spend(&trap_delays)
                : is_due_early(use)))
    return;
  atomic_fetch_add(&sleepers, 1);
  platform_sleep_ms(EARLY_MS);
  if (atomic_load(&phase) == PHASE_LAST_CALL)
    platform_sleep_ms(KILL_WINDOW_MS);
  atomic_fetch_sub(&sleepers, 1);
}

void delay_exit(exit_phase beginning) {
  if (!amplifying())
    return;
  atomic_store(&phase, (int)beginning);
  if (!platform_has_other_threads())
    return;
  /* A blind guess must not end the hold, since the wrong lock may have caught the thread. */
  uint64_t until = platform_now_ms() + hold_ms;
  while (platform_now_ms() < until && !(atomic_load(&sleepers) && probe_shared->target_count))
    platform_sleep_ms(1);
}

void delay_second_exit(void) {
  if (amplifying() && !second_exit_wins)
    platform_sleep_ms(2 * hold_ms);
}

void delay_after_handlers(void) {
  if (amplifying() && platform_has_other_threads())
    platform_sleep_ms(LINGER_MS);
}
