#include "cycle/watch.h"

#include "capture/capture.h"
#include "capture/phase.h"
#include "cycle/cycle.h"
#include "cycle/tree.h"
#include "os/clock.h"
#include "support/entry.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
  LOOK_EVERY_MS = 500,
  LOOKS_BEFORE_A_CAPTURE = 2,
  SLOWEST_CAPTURES = 32,
  LOOKS_BEFORE_DOUBT = 20,
  STUCK_EXIT_CODE = 124
};

typedef struct watch {
  const json_t *request;
  void (*report)(json_t *event, void *context);
  void *context;
  json_t *history, *suspects;
} watch;

static void report(watch *state, const char *ending, json_t *processes, int64_t ended_with) {
  json_t *event = json_pack("{ssso}", "ending", ending, "processes", processes);
  if (ended_with >= 0)
    set_number(event, "ended_with", ended_with);
  state->report(event, state->context);
  json_decref(event);
}

/* The one case that is past doubt: no other thread is left to end the wait. */
static bool cannot_go_on(const json_t *process, progress standing) {
  return standing == BLOCKED_IN_EXIT && size_of_field(process, "threads") == 1 &&
         !field_is(exiting_thread(process), "wait", "asleep");
}

/* That is no hang, however long it takes. On Linux such a process is never a suspect. */
static bool waits_for_a_reader(const json_t *process) {
  FOR_EACH (thread, field(process, "threads"))
    if (is_listed(frame_function(json_array_get(field(thread, "frames"), 0)), "NtWriteFile"))
      return true;
  return false;
}

static void end_stuck(watch *state, json_t *process) {
  uint32_t pid = (uint32_t)number_field(process, "pid");
  const char *dump_path = json_string_value(field(state->request, "dump"));
  if (dump_path)
    json_decref(capture_process(pid, &(capture_options){.dump_path = dump_path}));
  bool as_asked = flag_field(state->request, "keep_going") && field(process, "exit_code");
  int64_t code = as_asked ? number_field(process, "exit_code") : STUCK_EXIT_CODE;
  report(state, "stuck", json_pack("[O]", process), code);
  tree_end_process(pid, (uint32_t)code);
}

/* Stopping a process disturbs it a little, so one that stays a suspect is captured less and less.
 */
static void examine(watch *state, uint32_t pid, json_t *suspect) {
  add_number(suspect, "looks", 1);
  int64_t looks = number_field(suspect, "looks"), in_exit = number_field(suspect, "in_exit");
  bool due = (looks & (looks - 1)) == 0 || looks % SLOWEST_CAPTURES == 0 ||
             (in_exit && !flag_field(suspect, "reported"));
  json_t *process =
      looks >= LOOKS_BEFORE_A_CAPTURE && due ? capture_process(pid, &(capture_options){0}) : NULL;
  if (!process)
    return;
  progress standing = judge_progress(state->history, process);
  set_number(suspect, "in_exit",
             standing == NOT_EXITING || waits_for_a_reader(process) ? 0 : in_exit + 1);
  if (cannot_go_on(process, standing)) {
    end_stuck(state, process);
  } else if (!flag_field(suspect, "reported") &&
             (standing > EXITING || in_exit >= LOOKS_BEFORE_DOUBT)) {
    set_flag(suspect, "reported", true);
    report(state, "doubtful", json_pack("[O]", process), -1);
  }
  json_decref(process);
}

static void look(watch *state) {
  json_t *alive = tree_processes(), *suspects = json_object();
  FOR_EACH (member, alive) {
    uint32_t pid = (uint32_t)number_field(member, "pid");
    char key[16];
    snprintf(key, sizeof key, "%" PRIu32, pid);
    if (!may_be_stuck(pid))
      continue;
    json_object_set(suspects, key, object_field(state->suspects, key));
    examine(state, pid, field(suspects, key));
  }
  json_decref(state->suspects);
  state->suspects = suspects;
  json_decref(alive);
}

json_t *watch_command(const json_t *request, void (*report_event)(json_t *event, void *context),
                      void *context) {
  json_t *record = json_object();
  if (!start_tree_patiently(request, NULL, record))
    return record;
  watch state = {request, report_event, context, json_object(), json_object()};
  uint64_t began = quietus__now_us() / 1000, limit = (uint64_t)number_field(request, "limit_ms");
  for (uint64_t age = 0, next_look = LOOK_EVERY_MS;; age = quietus__now_us() / 1000 - began) {
    uint64_t next = limit && limit < next_look ? limit : next_look;
    if (tree_wait(next > age ? (unsigned)(next - age) : 0) == TREE_ENDED) {
      tree_describe_ending(record);
      break;
    }
    if (limit && age >= limit) {
      report(&state, "timeout", capture_tree(json_string_value(field(request, "dump"))),
             STUCK_EXIT_CODE);
      tree_finish(NULL);
      set_number(record, "code", STUCK_EXIT_CODE);
      break;
    }
    if (age >= next_look && can_open(text_field(request, "stop_file"))) {
      tree_finish(NULL);
      break;
    }
    if (age >= next_look) {
      look(&state);
      next_look = quietus__now_us() / 1000 - began + LOOK_EVERY_MS;
    }
  }
  json_decref(state.history);
  json_decref(state.suspects);
  return record;
}
