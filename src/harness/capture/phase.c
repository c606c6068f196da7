#include "capture/phase.h"

#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>

/* A loop that gets work done is never caught twice in the same state. */
enum { SAMPLES_FOR_A_SPIN = 16, MOST_STATES_IN_A_SPIN = 4, SAMPLES_FOR_A_BLOCK = 2 };

const char *frame_function(const json_t *frame) {
  if (field(frame, "function"))
    return text_field(frame, "function");
  return flag_field(frame, "exact") ? text_field(frame, "export") : "";
}

bool is_system_frame(const json_t *frame) {
  static const char *const prefixes[] = {
      "ntdll.",  "kernel32.",     "kernelbase.",    "ucrtbase", "msvcr",    "vcruntime",
      "libc.so", "libpthread.so", "libwinpthread-", "ld-linux", "libgcc_s", "[vdso"};
  const char *name = base_name(text_field(frame, "module"));
  for (size_t i = 0; i < COUNT_OF(prefixes); i++)
    if (starts_with_letters(name, prefixes[i]))
      return true;
  return false;
}

exit_phase frame_phase(const json_t *frame) {
  const char *function = frame_function(frame);
  if (is_listed(function, "LdrShutdownProcess"))
    return IN_DETACH;
  if (is_listed(function, "RtlExitUserProcess ExitProcess"))
    return IN_LAST_CALL;
  return is_listed(function,
                   "exit quick_exit __run_exit_handlers __GI_exit _cexit common_exit "
                   "quietus_exit quietus_exit_with quietus_return_from_main quietus__proceed")
             ? IN_HANDLERS
             : IN_PROGRAM;
}

exit_phase thread_phase(const json_t *thread) {
  exit_phase furthest = field_is(thread, "phase", "last_call")  ? IN_LAST_CALL
                        : field_is(thread, "phase", "handlers") ? IN_HANDLERS
                                                                : IN_PROGRAM;
  FOR_EACH (frame, field(thread, "frames"))
    if (frame_phase(frame) > furthest)
      furthest = frame_phase(frame);
  return furthest;
}

json_t *exiting_thread(const json_t *process) {
  json_t *found = NULL;
  exit_phase furthest = IN_PROGRAM;
  FOR_EACH (thread, field(process, "threads"))
    if (thread_phase(thread) > furthest) {
      furthest = thread_phase(thread);
      found = thread;
    }
  return found;
}

static uint64_t state_of(const json_t *process) {
  uint64_t hash = 0;
  FOR_EACH (thread, field(process, "threads")) {
    int64_t state = number_field(thread, "state");
    hash = hash_bytes(&state, sizeof state, hash);
  }
  return hash;
}

static size_t count_waits(const json_t *process, const char *kind) {
  size_t count = 0;
  FOR_EACH (thread, field(process, "threads"))
    count += field_is(thread, "wait", kind);
  return count;
}

/* A loop that watches the clock will end, however alike its samples are. */
static bool reads_the_clock(const json_t *process) {
  FOR_EACH (thread, field(process, "threads"))
    FOR_EACH (frame, field(thread, "frames"))
      if (starts_with(text_field(frame, "module"), "[vdso") ||
          is_listed(frame_function(frame),
                    "time clock clock_gettime gettimeofday GetTickCount "
                    "GetTickCount64 NtQueryPerformanceCounter NtQuerySystemTime "
                    "RtlQueryPerformanceCounter GetSystemTimeAsFileTime"))
        return true;
  return false;
}

static size_t distinct_among_last(const json_t *states, size_t samples) {
  size_t count = json_array_size(states), distinct = 0;
  if (count < samples)
    return SIZE_MAX;
  for (size_t i = count - samples; i < count; i++) {
    size_t twin = count - samples;
    while (!json_equal(json_array_get(states, twin), json_array_get(states, i)))
      twin++;
    distinct += twin == i;
  }
  return distinct;
}

bool is_followed(const json_t *history, uint32_t pid) {
  char key[24];
  snprintf(key, sizeof key, "%" PRIu32, pid);
  return field(history, key) != NULL;
}

progress judge_progress(json_t *history, const json_t *process) {
  char key[24];
  snprintf(key, sizeof key, "%" PRId64, number_field(process, "pid"));
  bool exiting = exiting_thread(process) != NULL;
  /* Few samples catch a loop inside the clock's function, so one that does counts for good. */
  char clock_key[32];
  snprintf(clock_key, sizeof clock_key, "%s clock", key);
  if (exiting && reads_the_clock(process))
    set_flag(history, clock_key, true);
  /* A sleep or a read may end at any moment. */
  if (!exiting || count_waits(process, "other") ||
      (flag_field(history, clock_key) && count_waits(process, "none"))) {
    json_object_del(history, key);
    return exiting ? EXITING : NOT_EXITING;
  }
  json_t *states = array_field(history, key);
  if (json_array_size(states) == SAMPLES_FOR_A_SPIN)
    json_array_remove(states, 0);
  json_array_append_new(states, json_integer((int64_t)state_of(process)));
  if (!count_waits(process, "none"))
    return distinct_among_last(states, SAMPLES_FOR_A_BLOCK) == 1 ? BLOCKED_IN_EXIT : EXITING;
  return distinct_among_last(states, SAMPLES_FOR_A_SPIN) <= MOST_STATES_IN_A_SPIN ? SPINNING_IN_EXIT
                                                                                  : EXITING;
}

bool has_moved(const json_t *before, const json_t *after) {
  bool moved = json_array_size(before) != json_array_size(after);
  FOR_EACH (process, after) {
    const json_t *earlier = json_array_get(before, process_at.index);
    moved = moved || state_of(earlier) != state_of(process) ||
            number_field(earlier, "pid") != number_field(process, "pid");
  }
  return moved;
}
