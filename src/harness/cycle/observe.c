#include "cycle/observe.h"

#include "cycle/pairing.h"
#include "cycle/tree.h"

#include <stdlib.h>
#include <string.h>

struct observer {
  exit_view views[PROBE_MAX_PROCESSES];
};

static uint32_t filled(const _Atomic uint32_t *count, uint32_t limit) {
  return atomic_load(count) < limit ? atomic_load(count) : limit;
}

observer *prepare_log(const json_t *request) {
  int64_t mode = number_field(request, "probe");
  if (mode < PROBE_AUDIT)
    return NULL;
  probe_log *log = tree_log();
  log->mode = (uint32_t)mode;
  log->seed = (uint64_t)number_field(request, "seed");
  log->target_count = 0;
  FOR_EACH (target, field(request, "targets"))
    if (log->target_count < PROBE_MAX_TARGETS)
      log->targets[log->target_count++] = (probe_target){
          (uint32_t)number_field(target, "site"), (uint32_t)number_field(target, "page_offset"),
          (uint32_t)number_field(target, "uses")};
  atomic_store(&log->process_count, 0);
  atomic_store(&log->thread_count, 0);
  atomic_store(&log->use_count, 0);
  return mode == PROBE_AUDIT ? allocate(sizeof(observer)) : NULL;
}

void observe_exit(observer *audit, const probe_mailbox *mailbox) {
  const probe_log *log = tree_log();
  /* The newest, since exec keeps the process id. */
  uint32_t place = filled(&log->process_count, PROBE_MAX_PROCESSES);
  while (place && log->processes[place - 1].id != mailbox->process_id)
    place--;
  size_t moment = atomic_load(&mailbox->question) == ASK_LAST_CALL;
  if (!place || audit->views[place - 1].threads[moment])
    return;
  exit_view *view = &audit->views[place - 1];
  free_address_space(view->space);
  view->space = NULL;
  view->captures[moment] =
      capture_process(mailbox->process_id, &(capture_options){.asking_thread = mailbox->thread_id,
                                                              .keep = &view->space});
  view->thread_counts[moment] = filled(&log->thread_count, PROBE_MAX_THREADS);
  size_t size = view->thread_counts[moment] * sizeof *log->threads;
  view->threads[moment] = memcpy(allocate(size), log->threads, size);
}

static const probe_thread *find_thread(const process_log *from, int64_t id) {
  for (uint32_t i = filled(&from->log->thread_count, PROBE_MAX_THREADS); i-- > 0;)
    if (from->log->threads[i].id == id &&
        &from->log->processes[from->log->threads[i].process % PROBE_MAX_PROCESSES] == from->process)
      return &from->log->threads[i];
  return NULL;
}

static void add_birth(const process_log *from, json_t *captured) {
  const probe_thread *thread = find_thread(from, number_field(captured, "id"));
  uint32_t exiting = atomic_load(&from->process->exiting_thread);
  set_flag(captured, "exiting", thread && (size_t)(thread - from->log->threads) + 1 == exiting);
  /* A thread that never reached a hook is known only by its id. */
  uint64_t handle = thread ? thread->handle : (uint64_t)number_field(captured, "id");
  const probe_use *birth = NULL;
  for (size_t i = 0; i < from->use_count; i++)
    if (from->uses[i]->call == CALL_CREATE_THREAD && from->uses[i]->object == handle &&
        (!thread || from->uses[i]->first < thread->started))
      birth = from->uses[i];
  if (birth)
    json_object_set_new(captured, "created_at", describe_stack(from, birth));
}

static json_t *describe_process(const process_log *from) {
  const probe_process *process = from->process;
  const json_t *capture = from->view->captures[from->view->captures[0] ? 0 : 1];
  json_t *described =
      json_pack("{sIsssbso}", "pid", (json_int_t)process->id, "name", text_field(capture, "name"),
                "exit_seen", atomic_load(&process->exiting_thread) != 0, "pairs", find_pairs(from));
  FOR_EACH (thread, field(capture, "threads")) {
    add_birth(from, thread);
    json_array_append(array_field(described, "threads"), thread);
  }
  for (size_t i = 0; i < from->use_count; i++)
    if (probe_class_of(from->uses[i]->call) == PROBE_EXIT)
      json_array_append_new(array_field(described, "exits"),
                            json_pack("{sssIsIso}", "call", call_words(from->uses[i]->call), "code",
                                      (json_int_t)from->uses[i]->object, "id",
                                      (json_int_t)from->log->threads[from->uses[i]->thread].id,
                                      "frames", describe_stack(from, from->uses[i])));
  if (process->unwritten_bytes)
    json_object_set_new(described, "unwritten",
                        json_pack("{sIsiss}", "bytes", (json_int_t)process->unwritten_bytes,
                                  "descriptor", process->unwritten_descriptor, "call",
                                  call_words(process->ending_call)));
  json_object_set_new(described, "modules", list_modules(from->view->space));
  return described;
}

/* The uses of each process, as buffers of pointers. The program could have scribbled on the log. */
static buffer *sort_by_process(const probe_log *log, uint32_t process_count) {
  buffer *uses = allocate(process_count * sizeof *uses);
  for (uint32_t i = 0, count = filled(&log->use_count, PROBE_MAX_USES); i < count; i++) {
    const probe_use *use = &log->uses[i];
    if (use->thread < PROBE_MAX_THREADS && log->threads[use->thread].process < process_count)
      buffer_add(&uses[log->threads[use->thread].process], (const void *)&use, sizeof(probe_use *));
  }
  return uses;
}

static json_t *list_unwatched(const probe_log *log, uint32_t process_count, json_t *processes) {
  json_t *history = tree_history(), *unwatched = json_array();
  FOR_EACH (program, history) {
    bool seen = false;
    for (uint32_t i = 0; i < process_count; i++) {
      json_t *process = json_array_get(processes, i);
      if (log->processes[i].id != number_field(program, "pid"))
        continue;
      seen = true;
      if (!size_of_field(process, "threads"))
        json_object_set(process, "name", field(program, "name"));
    }
    if (!seen && !has_text(unwatched, text_field(program, "name")))
      json_array_append(unwatched, field(program, "name"));
  }
  json_decref(history);
  return unwatched;
}

json_t *finish_observing(observer *audit) {
  const probe_log *log = tree_log();
  uint32_t count = filled(&log->process_count, PROBE_MAX_PROCESSES);
  buffer *uses = sort_by_process(log, count);
  json_t *processes = json_array();
  for (uint32_t i = 0; i < count; i++) {
    exit_view *view = &audit->views[i];
    process_log from = {log, &log->processes[i], (const probe_use **)(void *)uses[i].bytes,
                        uses[i].size / sizeof(probe_use *), view};
    json_array_append_new(processes, describe_process(&from));
    for (size_t moment = 0; moment < 2; moment++) {
      json_decref(view->captures[moment]);
      free(view->threads[moment]);
    }
    free_address_space(view->space);
    buffer_free(&uses[i]);
  }
  free(uses);
  free(audit);
  bool overflowed = atomic_load(&log->process_count) > PROBE_MAX_PROCESSES ||
                    atomic_load(&log->thread_count) > PROBE_MAX_THREADS ||
                    atomic_load(&log->use_count) > PROBE_MAX_USES;
  json_t *unwatched = list_unwatched(log, count, processes);
  return json_pack("{sososb}", "processes", processes, "unwatched", unwatched, "overflowed",
                   overflowed);
}
