#include "group/diagnose.h"

#include "capture/phase.h"
#include "group/frames.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

/* The first that matches any frame wins, so a call comes before those that it is built on. */
static const struct {
  const char *patterns[5], *object;
} waits[] = {
    {{"*pthread_cond_destroy*"}, "the waiters of a condition variable that it is destroying"},
    {{"*pthread_join*", "*pthread_clockjoin*", "std::*thread::join*"}, "a thread to end"},
    {{"*pthread_cond_*wait*", "*SleepConditionVariable*", "std::*condition_variable*wait*"},
     "a condition variable"},
    {{"Rtl*Heap", "Heap*"}, "the heap"},
    {{"_lock_file", "*fflush*", "_flushall", "*flockfile", "_IO_*flush*"}, "a stdio stream"},
    {{"*pthread_mutex_*lock*", "std::*mutex::lock*"}, "a mutex"},
    {{"*pthread_rwlock_*lock*"}, "a read-write lock"},
    {{"*pthread_spin_lock*"}, "a spin lock"},
    {{"RtlAcquireSRWLock*"}, "an SRW lock"},
    {{"RtlEnterCriticalSection", "RtlpWaitForCriticalSection"}, "a critical section"},
    {{"*sem_wait*"}, "a semaphore"},
    {{"RtlWaitOnAddress", "RtlWakeAddress*"}, "an address"},
    {{"??WaitForSingleObject", "*WaitForSingleObject*", "*WaitForMultipleObjects*"},
     "an event or other handle"},
    {{"*ReadFile", "read", "*_read", "*poll", "recv*"}, "input"},
    {{"*WriteFile", "write", "*_write"}, "a reader of its output"},
    {{"wait4", "*waitpid", "*wait4", "waitid"}, "a child process"},
    {{"*DelayExecution", "*nanosleep*", "pause", "*_pause"}, "a sleep"},
};

static const char *awaited_object(const json_t *thread) {
  for (size_t i = 0; i < COUNT_OF(waits); i++)
    for (size_t j = 0; j < COUNT_OF(waits[i].patterns) && waits[i].patterns[j]; j++)
      if (stack_matches(field(thread, "frames"), waits[i].patterns[j]))
        return waits[i].object;
  return field_is(thread, "wait", "none") ? "" : "something";
}

const json_t *culprit_thread(const json_t *processes, const json_t **process) {
  const json_t *best = NULL;
  int best_rank = -1;
  FOR_EACH (candidate, processes)
    FOR_EACH (thread, field(candidate, "threads")) {
      /* Later processes win ties, since their parents are usually just waiting for them. */
      int rank = flag_field(thread, "crashed")        ? 100
                 : thread_phase(thread) != IN_PROGRAM ? 10 + (int)thread_phase(thread)
                                                      : thread_at.index == 0;
      if (rank > best_rank || (rank == 1 && best_rank == 1)) {
        best = thread;
        best_rank = rank;
        *process = candidate;
      }
    }
  return best;
}

static const char *usual_fix(exit_phase phase) {
  switch (phase) {
  case IN_DETACH:
    return "ExitProcess killed the other threads wherever they stood, so what this code waits for "
           "will never come. Stop or join them before exiting, skip this cleanup when DllMain's "
           "third argument is not NULL, or leave through quietus_exit.";
  case IN_LAST_CALL:
    return "ExitProcess needs the loader lock, which another thread holds. Do not wait inside "
           "DllMain, and hold no lock when exiting; or leave through quietus_exit.";
  case IN_HANDLERS:
    return "An exit handler or static destructor waits for a thread that is still running. Stop "
           "and "
           "join the threads before exiting, or leave through quietus_exit.";
  default:
    return "It had not begun to exit. Look in the other threads for what this one waits for; if it "
           "is only slow, give a longer --timeout.";
  }
}

static void diagnose_hang(json_t *group, const json_t *thread, const char *program) {
  static const char *const phases[] = {"running", "exit handlers", "ExitProcess", "DLL detach"};
  exit_phase phase = thread_phase(thread);
  const json_t *frames = field(thread, "frames"), *handler = handler_frame(frames);
  const json_t *inner = innermost_own_frame(frames);
  const char *object = phase == IN_LAST_CALL ? "the loader lock" : awaited_object(thread);
  buffer summary = {0};
  buffer_format(&summary, "%s is stuck %s%s", program, phase ? "in " : "while ", phases[phase]);
  if (phase == IN_DETACH) {
    /* With only a C runtime's code on the stack, the DLL is the one that the loader called. */
    const json_t *owner = handler;
    FOR_EACH (frame, frames)
      if (!handler && frame_phase(frame) == IN_PROGRAM &&
          !starts_with_letters(base_name(text_field(frame, "module")), "ntdll"))
        owner = frame;
      else if (frame_phase(frame) == IN_DETACH)
        break;
    set_text(group, "dll", base_name(text_field(owner, "module")));
    buffer_format(&summary, " of %s", owner ? text_field(group, "dll") : "an unknown DLL");
  }
  const json_t *shown = phase == IN_DETACH || phase == IN_HANDLERS ? handler : inner;
  char *place = shown ? describe_place(shown) : copy_text(phase ? "the C runtime" : "it");
  bool spins = field_is(thread, "wait", "none");
  buffer_format(&summary, ": %s %s%s%s", place, spins ? "spins" : "waits",
                !*object ? ""
                : spins  ? " on "
                         : " for ",
                object);
  set_text(group, "summary", summary.bytes);
  set_text(group, "phase", phases[phase]);
  set_text(group, "waits_on", object);
  set_text(group, "fix", usual_fix(phase));
  free(place);
  buffer_free(&summary);
}

void diagnose(json_t *group) {
  const json_t *process = NULL, *thread = culprit_thread(field(group, "processes"), &process);
  const json_t *inner = innermost_own_frame(field(thread, "frames"));
  if (thread && !field_is(group, "verdict", "crash")) {
    diagnose_hang(group, thread, text_field(process, "name"));
  } else if (inner) {
    char *place = describe_place(inner);
    set_formatted(group, "summary", "%s at %s", text_field(group, "cause"), place);
    free(place);
  } else {
    set_text(group, "summary", text_field(group, "cause"));
  }
}
