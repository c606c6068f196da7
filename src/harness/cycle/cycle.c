#include "cycle/cycle.h"

#include "capture/capture.h"
#include "capture/phase.h"
#include "cycle/channel.h"
#include "cycle/observe.h"
#include "cycle/tree.h"
#include "os/clock.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

enum {
  MOST_SPAWN_RETRIES = 8,
  LOOK_AGAIN_IN_EXIT_MS = 50,
  LOOK_AGAIN_MS = 300,
  MOVEMENT_GAP_MS = 200,
  LEARNT_LIMIT_STRETCH = 4,
  LEAK_GRACE_MS = 1000,
  LEAK_POLL_MS = 5
};

typedef struct cycle {
  json_t *request, *record, *history;
  uint64_t began_us;
  uint64_t next_look_ms;
  uint64_t reprieve_ms; /* past a learnt limit, when to check for movement again */
  json_t *at_limit;     /* the capture to check it against */
  observer *audit;
} cycle;

static uint64_t age_ms(const cycle *run) { return (quietus__now_us() - run->began_us) / 1000; }

bool start_tree_patiently(const json_t *request, output *outputs[2], json_t *record) {
  for (int retries = 0;; retries++) {
    tree_failure failure;
    bool started = tree_start(request, outputs, &failure);
    if (started || !failure.is_passing || retries == MOST_SPAWN_RETRIES) {
      set_number(record, "spawn_retries", retries);
      if (!started) {
        set_text(record, "error", failure.reason);
        free(failure.reason);
      }
      return started;
    }
    free(failure.reason);
    quietus__sleep_ms(4U << retries);
  }
}

json_t *capture_tree(const char *dump_path) {
  json_t *alive = tree_processes(), *captured = json_array();
  const json_t *culprit = NULL;
  FOR_EACH (member, alive) {
    json_t *process = capture_process((uint32_t)number_field(member, "pid"), &(capture_options){0});
    if (!process)
      continue;
    json_array_append_new(captured, process);
    /* Parents come first, and are usually just waiting. */
    if (!culprit || !exiting_thread(culprit))
      culprit = process;
  }
  if (dump_path && culprit)
    json_decref(capture_process((uint32_t)number_field(culprit, "pid"),
                                &(capture_options){.dump_path = dump_path}));
  json_decref(alive);
  return captured;
}

static bool is_stuck_in_exit(cycle *run) {
  json_t *alive = tree_processes();
  progress worst = NOT_EXITING;
  FOR_EACH (member, alive) {
    uint32_t pid = (uint32_t)number_field(member, "pid");
    json_t *process = is_followed(run->history, pid) || may_be_stuck(pid)
                          ? capture_process(pid, &(capture_options){0})
                          : NULL;
    progress now = process ? judge_progress(run->history, process) : NOT_EXITING;
    worst = now > worst ? now : worst;
    json_decref(process);
  }
  json_decref(alive);
  run->next_look_ms = age_ms(run) + (worst == EXITING ? LOOK_AGAIN_IN_EXIT_MS : LOOK_AGAIN_MS);
  return worst > EXITING;
}

/* A limit that the user gave is final. One that was learnt stretches for a tree that moves. */
static bool is_out_of_time(cycle *run, uint64_t limit_ms) {
  if (!flag_field(run->request, "limit_is_learnt") ||
      age_ms(run) >= limit_ms * LEARNT_LIMIT_STRETCH)
    return true;
  json_t *now = capture_tree(NULL);
  bool still = run->at_limit && !has_moved(run->at_limit, now);
  run->reprieve_ms = age_ms(run) + (uint64_t)MOVEMENT_GAP_MS * (run->at_limit ? 5 : 1);
  json_decref(run->at_limit);
  run->at_limit = now;
  return still;
}

static void answer(cycle *run) {
  probe_mailbox *mailbox = &tree_log()->mailbox;
  if (atomic_load(&mailbox->question) == ASK_CRASH)
    tree_note_crash(mailbox);
  else if (run->audit)
    observe_exit(run->audit, mailbox);
  atomic_store(&mailbox->question, 0);
}

/* False if the channel has closed. */
static bool handle(cycle *run, tree_event event) {
  if (event == TREE_ASKED)
    answer(run);
  if (event != TREE_MESSAGE)
    return true;
  json_t *update = channel_receive();
  if (update)
    set_number(run->request, "limit_ms", number_field(update, "limit_ms"));
  json_decref(update);
  return update != NULL;
}

/* NULL if the channel has closed. */
static const char *await_ending(cycle *run) {
  for (;;) {
    uint64_t limit = (uint64_t)number_field(run->request, "limit_ms"), now = age_ms(run);
    uint64_t due = limit > run->reprieve_ms ? limit : run->reprieve_ms;
    uint64_t next = run->next_look_ms < due ? run->next_look_ms : due;
    uint64_t wait = next > now ? next - now : 0;
    tree_event event = tree_wait(wait < LEAK_GRACE_MS ? (unsigned)wait : LEAK_GRACE_MS);
    if (event == TREE_ENDED)
      return "exited";
    if (!handle(run, event))
      return NULL;
    /* Only a wait that began after the time was up proves that the program had not ended. */
    if (event == TREE_QUIET && now >= due && is_out_of_time(run, limit))
      return "timeout";
    if (event == TREE_QUIET && now >= run->next_look_ms && is_stuck_in_exit(run))
      return "stuck";
  }
}

static bool is_allowed(const json_t *process, const json_t *names, const json_t *spared) {
  if (is_among(spared, number_field(process, "parent")))
    return true;
  const char *name = text_field(process, "name");
  FOR_EACH (allowed, names)
    if (starts_with_letters(name, as_text(allowed))) {
      const char *rest = name + strlen(as_text(allowed));
      if (!*rest || same_letters(rest, ".exe"))
        return true;
    }
  return false;
}

/* Gives what is left a moment to end by itself. Fills `spared` and the record's `leaked`. */
static bool await_leftovers(cycle *run, json_t *spared) {
  json_t *leaked = array_field(run->record, "leaked");
  for (unsigned polls = 0;; polls++) {
    json_t *alive = tree_processes();
    json_array_clear(leaked);
    json_array_clear(spared);
    FOR_EACH (process, alive)
      if (is_allowed(process, field(run->request, "allowed"), spared))
        json_array_append(spared, process);
      else
        json_array_append(leaked, field(process, "name"));
    json_decref(alive);
    /* Polls are counted rather than time, so a loaded machine waits longer. */
    if (!json_array_size(leaked) || polls == LEAK_GRACE_MS / LEAK_POLL_MS)
      return true;
    for (uint64_t until = age_ms(run) + LEAK_POLL_MS; age_ms(run) < until;)
      if (!handle(run, tree_wait(LEAK_POLL_MS)))
        return false;
  }
}

static bool see_through(cycle *run) {
  const char *ending = await_ending(run);
  set_number(run->record, "time_us", (int64_t)(quietus__now_us() - run->began_us));
  json_t *spared = json_array();
  bool heard = ending != NULL;
  if (heard && strcmp(ending, "exited") == 0) {
    tree_describe_ending(run->record);
    heard = await_leftovers(run, spared);
  } else if (heard) {
    json_object_set_new(run->record, "processes",
                        capture_tree(json_string_value(field(run->request, "dump"))));
  }
  if (heard)
    set_text(run->record, "ending", ending);
  tree_finish(spared);
  json_decref(spared);
  return heard;
}

bool run_cycle(json_t *request, message *record) {
  *record = (message){.json = json_object()};
  cycle run = {.request = request, .record = record->json, .history = json_object()};
  run.next_look_ms = number_field(request, "probe")
                         ? (uint64_t)number_field(request, "first_look_ms")
                         : UINT64_MAX;
  run.audit = prepare_log(request);
  json_t *found = array_field(run.record, "found");
  for (size_t i = size_of_field(request, "sought"); i > 0; i--)
    json_array_append_new(found, json_false());
  output *outputs[2] = {open_output(1, field(request, "sought"), found),
                        open_output(2, field(request, "sought"), found)};
  run.began_us = quietus__now_us();
  bool heard = !start_tree_patiently(request, outputs, run.record) || see_through(&run);
  json_object_set_new(run.record, "stdout", close_output(outputs[0], &record->excerpts[0]));
  json_object_set_new(run.record, "stderr", close_output(outputs[1], &record->excerpts[1]));
  if (run.audit)
    json_object_set_new(run.record, "audit", finish_observing(run.audit));
  json_decref(run.at_limit);
  json_decref(run.history);
  return heard;
}
