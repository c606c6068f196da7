/* The coverage and profile data whose own destructors the last call will skip. */
#include "runtime/exit/message.h"
#include "runtime/exit/phases.h"
#include "runtime/exit/step.h"

#define LOST_PROFILE "profile data was lost: "

/* Whether anything was instrumented is not known, and mostly nothing is. */
static void on_search_cut(quietus__exit *current, quietus__cut cause) {
  current->has_searched_for_profilers = cause != QUIETUS__REENTERED;
  if (cause == QUIETUS__TIMED_OUT)
    quietus__say(QUIETUS__NOTE,
                 "another thread kept the modules from being searched for profile data");
}

static void search_for_profilers(quietus__exit *current) {
  if (!quietus__step_try_begin(
          current, (quietus__step){.kind = "the search for profile data", .on_cut = on_search_cut}))
    return;
  size_t count = quietus__find_profilers(current->profilers, QUIETUS__MOST_PROFILERS);
  quietus__step_end(current);
  current->profiler_count = count;
  current->has_searched_for_profilers = true;
  if (count == QUIETUS__MOST_PROFILERS)
    quietus__say(QUIETUS__FAILURE, LOST_PROFILE "there are too many instrumented modules");
}

void quietus__write_profiles(quietus__exit *current) {
  if (!current->has_searched_for_profilers && current->strategy != QUIETUS_JOIN)
    search_for_profilers(current);
  for (size_t i = 0; i < current->profiler_count; i++) {
    quietus__profiler *profiler = &current->profilers[i];
    bool is_ours = profiler->in_executable ? !current->destructors_have_run || profiler->writes_once
                                           : current->strategy == QUIETUS_TERMINATE;
    if (!is_ours || profiler->is_written)
      continue;
    quietus__say(QUIETUS__TRACE, "writing profile data");
    if (!profiler->write)
      quietus__say(QUIETUS__FAILURE, LOST_PROFILE "an instrumented module has no symbol table");
    bool has_begun = profiler->write &&
                     quietus__step_try_begin(
                         current, (quietus__step){.kind = "writing profile data",
                                                  .limit_ms = quietus__limits().must_finish_ms,
                                                  .is_foreign = true});
    profiler->is_written = true;
    if (has_begun) {
      profiler->write();
      quietus__step_end(current);
    }
  }
}

/* LeakSanitizer reports from atexit, and ends the process itself if it finds a leak. */
void quietus__check_leaks(quietus__exit *current) {
  if (!quietus__leak_checker() || current->strategy == QUIETUS_JOIN ||
      atomic_load(&quietus__process()->interrupt))
    return;
  quietus__step_begin(current, (quietus__step){.kind = "the leak check",
                                               .limit_ms = quietus__limits().must_finish_ms,
                                               .is_foreign = true,
                                               .on_cut = quietus__report_cut_and_skip});
  quietus__leak_checker()();
  quietus__step_end(current);
}
