#include "runtime/profiles.h"

#include "os/profilers.h"
#include "runtime/message.h"
#include "runtime/step.h"

#include <stdlib.h>

enum { MOST_PROFILERS = 256 };

static quietus__profiler profilers[MOST_PROFILERS];
static bool is_written[MOST_PROFILERS], has_searched, has_checked_leaks;
static size_t profiler_count;

static void report_lost_profile(const char *why) {
  quietus__say("profile data was lost: %s", why);
  quietus_fail(EXIT_FAILURE);
}

/* Whether anything was instrumented is not known, and mostly nothing is. */
static void search_expired(void) {
  quietus__say("another thread kept the modules from being searched for profile data");
}

static void search_for_profilers(quietus__state *state) {
  has_searched = true;
  if (!quietus__can_risk_blocking())
    return;
  quietus__step_begin((quietus__step){.kind = "the search for profile data",
                                      .limit_ms = atomic_load(&state->deadline_ms),
                                      .on_expiry = search_expired});
  size_t count = quietus__find_profilers(profilers, MOST_PROFILERS);
  quietus__step_end();
  profiler_count = count;
  if (count == MOST_PROFILERS)
    report_lost_profile("there are too many instrumented modules");
}

static void run_slow(quietus__state *state, const char *kind, void (*function)(void)) {
  quietus__trace("%s", kind);
  quietus__step_begin((quietus__step){
      .kind = kind, .limit_ms = atomic_load(&state->must_finish_ms), .is_foreign = true});
  function();
  quietus__step_end();
}

void quietus__write_profiles(quietus__state *state, quietus_strategy strategy,
                             bool executable_has_finished) {
  if (!has_searched && strategy != QUIETUS_JOIN)
    search_for_profilers(state);
  for (size_t i = 0; i < profiler_count; i++) {
    const quietus__profiler *profiler = &profilers[i];
    bool is_ours = profiler->in_executable ? !executable_has_finished || profiler->writes_once
                                           : strategy == QUIETUS_TERMINATE;
    if (!is_ours || is_written[i])
      continue;
    is_written[i] = true;
    if (!profiler->write)
      report_lost_profile("an instrumented module has no symbol table");
    else if (!quietus__can_risk_blocking())
      report_lost_profile("no thread could be had to bound its writing");
    else
      run_slow(state, "writing profile data", profiler->write);
  }
}

void quietus__check_leaks(quietus__state *state) {
  if (has_checked_leaks || !quietus__leak_checker())
    return;
  has_checked_leaks = true;
  run_slow(state, "the leak check", quietus__leak_checker());
}
