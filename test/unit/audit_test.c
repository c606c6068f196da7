/* The audit's rules, on logs that are written by hand. */
#include "unit.h"

#include "judge/audit.h"
#include "stacks.h"

/* Main exits at tick 100 and at 1,000 ms. The worker is what the rules are about. */
enum { MAIN, WORKER, THIRD, THREAD_COUNT };
enum {
  LOCK = 0x10,
  EVENT = 0x20,
  HEAP = 0x30,
  FIRST_HANDLE = 0x100,
  EXIT_TICK = 100,
  EXIT_MS = 1000
};

#define USE(who, what, of, tick, ...)                                                              \
  {.thread = who,                                                                                  \
   .call = CALL_##what,                                                                            \
   .object = of,                                                                                   \
   .first = tick,                                                                                  \
   .last = tick,                                                                                   \
   .count = 1,                                                                                     \
   .stack = 1,                                                                                     \
   __VA_ARGS__}
#define BEFORE(who, what, of, tick) USE(who, what, of, tick, .flags = 0)
#define IN_HANDLERS(what, of) USE(MAIN, what, of, 110, .phase = PHASE_HANDLERS)
#define IN_DETACH(what, of) USE(MAIN, what, of, 130, .phase = PHASE_DETACH)
#define CONTENDED BEFORE(WORKER, MUTEX, LOCK, 10), IN_DETACH(MUTEX, LOCK)

typedef struct audit_case {
  const char *name;
  const char *found; /* each finding's kind, and its level unless that is "finding" */
  probe_use uses[5];
  probe_thread worker;
  wait_kind worker_wait;
  bool main_holds_lock;
  const char *stack;
  uint64_t unwritten_bytes;
} audit_case;

static const audit_case cases[] = {
    {.name = "a live worker", "lock", {CONTENDED}},
    {.name = "another lock", "", {BEFORE(WORKER, MUTEX, EVENT, 10), IN_DETACH(MUTEX, LOCK)}},
    {.name = "joined", "", {CONTENDED, BEFORE(MAIN, JOIN_THREAD, FIRST_HANDLE + WORKER, 50)}},
    {.name = "ended long before", "", {CONTENDED}, {.ended = 20, .ended_ms = 100}},
    {.name = "ended just before", "lock", {CONTENDED}, {.ended = 20, .ended_ms = 990}},
    {.name = "ended, and waited for",
     "",
     {CONTENDED, BEFORE(WORKER, WAKE, EVENT, 15), BEFORE(MAIN, WAIT_HANDLE, EVENT, 12)},
     {.ended = 20, .ended_ms = 990}},
    {.name = "stopped", "", {CONTENDED}, {.waiting_on = EVENT}, WAIT_FOREVER},
    {.name = "stopped, with a signal handler",
     "",
     {CONTENDED},
     {.waiting_on = EVENT},
     WAIT_FOR_SIGNAL},
    {.name = "stopped with the lock",
     "lock",
     {CONTENDED},
     {.held_count = 1, .held = {{.lock = LOCK}}},
     WAIT_FOREVER},
    {.name = "only just stopped",
     "lock",
     {CONTENDED},
     {.wait_mutex = LOCK, .wait_began_ms = 990},
     WAIT_FOREVER},
    {.name = "woken by a live thread",
     "lock",
     {CONTENDED, BEFORE(THIRD, WAKE, EVENT, 5)},
     {.waiting_on = EVENT},
     WAIT_FOREVER},
    {.name = "only inside DllMain",
     "",
     {USE(WORKER, MUTEX, LOCK, 10, .flags = USE_ONLY_UNDER_LOADER_LOCK), IN_DETACH(MUTEX, LOCK)}},
    {.name = "an answer that is owed",
     "wait",
     {BEFORE(WORKER, WAKE, EVENT, 10), IN_DETACH(WAIT_HANDLE, EVENT)}},
    {.name = "a wait that hung",
     "wait",
     {USE(MAIN, WAIT_HANDLE, EVENT, 130, .phase = PHASE_DETACH, .flags = USE_UNFINISHED)}},
    {.name = "the worst comes first",
     "lock heap",
     {BEFORE(WORKER, FREE, HEAP, 10), IN_DETACH(ALLOCATE, HEAP), CONTENDED}},
    {.name = "housekeeping",
     "heap:note",
     {BEFORE(WORKER, FREE, HEAP, 10), IN_DETACH(FREE, HEAP)},
     .stack = "ucrtbase.dll!free a.dll!_CRT_INIT ntdll.dll tool!main"},
    {.name = "reviewed", "lock:suppressed", {CONTENDED}, .stack = "a.dll!reviewed ntdll.dll"},
    {.name = "a lock in a handler",
     "",
     {BEFORE(WORKER, MUTEX, LOCK, 10), IN_HANDLERS(MUTEX, LOCK)}},
    {.name = "held across a read",
     "blocked",
     {USE(WORKER, MUTEX, LOCK, 10, .flags = USE_HELD_ACROSS_READ), IN_HANDLERS(MUTEX, LOCK)}},
    {.name = "a lock is destroyed",
     "destroyed",
     {BEFORE(WORKER, MUTEX, LOCK, 10), IN_HANDLERS(DESTROY_LOCK, LOCK)}},
    {.name = "a condition is destroyed",
     "destroyed",
     {BEFORE(WORKER, WAIT_CONDITION, EVENT, 10), IN_HANDLERS(DESTROY_CONDITION, EVENT)},
     .worker_wait = WAIT_FOREVER},
    {.name = "held at the last call",
     "loader",
     {USE(WORKER, MUTEX, LOCK, 10, .flags = USE_UNDER_LOADER_LOCK), BEFORE(MAIN, MUTEX, LOCK, 90)},
     .main_holds_lock = true},
    {.name = "let go before the last call",
     "",
     {USE(WORKER, MUTEX, LOCK, 10, .flags = USE_UNDER_LOADER_LOCK), BEFORE(MAIN, MUTEX, LOCK, 90)}},
    {.name = "two codes", "race", {BEFORE(MAIN, EXIT, 0, 99), BEFORE(WORKER, EXIT, 1, 101)}},
    {.name = "one code twice", "", {BEFORE(MAIN, EXIT, 0, 99), BEFORE(WORKER, EXIT, 0, 101)}},
    {.name = "buffered output", "unwritten", .unwritten_bytes = 5},
};

static watched_process make_process(const audit_case *given) {
  watched_process process = {.name = copy_text("tool"),
                             .exiting_thread = MAIN + 1,
                             .exit_began = EXIT_TICK,
                             .last_call_began = EXIT_TICK + 20,
                             .exit_began_ms = EXIT_MS,
                             .unwritten_bytes = given->unwritten_bytes,
                             .at_handlers = allocate(sizeof(exit_view)),
                             .frames =
                                 parse_stack(given->stack ? given->stack : "a.dll!tidy ntdll.dll")};
  for (uint32_t i = 0; i < THREAD_COUNT; i++) {
    probe_thread thread = i == WORKER ? given->worker : (probe_thread){0};
    thread.id = i + 1;
    thread.handle = FIRST_HANDLE + i;
    if (i == MAIN && given->main_holds_lock)
      thread.held[thread.held_count++].lock = LOCK;
    APPEND(process.threads, thread);
    APPEND(process.at_handlers->stacks.threads,
           (thread_state){.id = thread.id, .wait = i == WORKER ? given->worker_wait : WAIT_NONE});
  }
  for (const probe_use *use = given->uses; use->count; use++)
    APPEND(process.uses, *use);
  APPEND(process.stacks, (logged_stack){0});
  for (uint32_t i = 0; i < length_of(process.frames); i++)
    APPEND(process.stacks->frames, i);
  return process;
}

TEST(each_log_gets_its_findings) {
  suppression *rules = NULL;
  APPEND(rules, (suppression){false, FINDING_LOCK, copy_text("review*")});
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    cycle_record record = {.audit = allocate(sizeof(observations))};
    APPEND(record.audit->processes, make_process(&cases[i]));
    audit_report audit = judge_audit(&record, rules);
    char **found = NULL;
    FOR_EACH (const audit_finding, finding, audit.findings)
      append_formatted(&found, "%s%s%s", NAME_OF(finding_kind, finding->kind),
                       finding->level ? ":" : "",
                       finding->level ? NAME_OF(finding_level, finding->level) : "");
    char *joined = join_texts(found, " ");
    if (strcmp(joined, cases[i].found) != 0)
      fail_msg("%s: found '%s', not '%s'", cases[i].name, joined, cases[i].found);
    free(joined);
    free_texts(found);
    FREE(audit_report, &audit);
    FREE(cycle_record, &record);
  }
  FREE_LIST(suppression, rules);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_log_gets_its_findings)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
