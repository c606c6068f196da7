#include "cycle/progress.h"

#include "support/text.h"

/* A loop that gets work done is never caught twice in the same state. */
enum { MOST_STATES_IN_A_SPIN = 4, SAMPLES_FOR_A_BLOCK = 2 };

static uint64_t state_of(const process_state *process) {
  uint64_t hash = 0;
  FOR_EACH (const thread_state, thread, process->threads)
    hash = hash_bytes(&thread->state, sizeof thread->state, hash);
  return hash;
}

static bool has_wait(const process_state *process, wait_kind kind) {
  FOR_EACH (const thread_state, thread, process->threads)
    if (thread->wait == kind)
      return true;
  return false;
}

/* A loop that watches the clock will end, however alike its samples are. */
static bool reads_the_clock(const process_state *process) {
  FOR_EACH (const thread_state, thread, process->threads)
    FOR_EACH (const stack_frame, frame, thread->frames)
      if (starts_with(module_name(frame), "[vdso") ||
          is_listed(frame_function(frame),
                    "time clock clock_gettime gettimeofday GetTickCount "
                    "GetTickCount64 NtQueryPerformanceCounter NtQuerySystemTime "
                    "RtlQueryPerformanceCounter GetSystemTimeAsFileTime"))
        return true;
  return false;
}

static uint64_t state_before(const sample_history *history, size_t samples_ago) {
  return history->states[(history->count - 1 - samples_ago) % SAMPLES_FOR_A_SPIN];
}

static size_t distinct_among_last(const sample_history *history, size_t samples) {
  if (history->count < samples)
    return SIZE_MAX;
  size_t distinct = 0;
  for (size_t i = 0; i < samples; i++) {
    size_t twin = 0;
    while (state_before(history, twin) != state_before(history, i))
      twin++;
    distinct += twin == i;
  }
  return distinct;
}

exit_progress judge_progress(sample_history *history, const process_state *process) {
  bool is_exiting = exiting_thread(process) != NULL, is_running = has_wait(process, WAIT_NONE);
  /* Few samples catch a loop inside the clock's function, so one that does counts for good. */
  history->reads_the_clock |= is_exiting && reads_the_clock(process);
  if (!is_exiting || has_wait(process, WAIT_MAY_END) || has_wait(process, WAIT_FOR_SIGNAL) ||
      (is_running && (history->reads_the_clock || process->hears_from_outside))) {
    history->count = 0;
    return is_exiting ? EXITING : NOT_EXITING;
  }
  history->states[history->count++ % SAMPLES_FOR_A_SPIN] = state_of(process);
  if (!is_running)
    return distinct_among_last(history, SAMPLES_FOR_A_BLOCK) == 1 ? BLOCKED_IN_EXIT : EXITING;
  return distinct_among_last(history, SAMPLES_FOR_A_SPIN) <= MOST_STATES_IN_A_SPIN
             ? SPINNING_IN_EXIT
             : EXITING;
}

bool has_moved(const process_state *before, const process_state *after) {
  bool moved = length_of(before) != length_of(after);
  for (size_t i = 0; !moved && i < length_of(after); i++)
    moved = before[i].pid != after[i].pid || state_of(&before[i]) != state_of(&after[i]);
  return moved;
}
