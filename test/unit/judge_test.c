/* Verdicts, outcomes and diagnoses, from records alone. */
#include "unit.h"

#include "cycle/progress.h"
#include "judge/diagnose.h"
#include "judge/outcome.h"
#include "judge/verdict.h"
#include "stacks.h"
#include "support/text.h"
#include "symbolise/names.h"

static process_state *one_thread(thread_state thread) {
  process_state *processes = NULL;
  APPEND(processes, (process_state){.pid = 1, .name = copy_text("tool")});
  thread.id = 1;
  APPEND(processes->threads, thread);
  return processes;
}

static char segfault[] = "segfault", file_name[] = "out";

static const struct {
  const char *cause; /* "" for none */
  verdict_kind verdict;
  cycle_record record;
  exit_phase phase;
  uint32_t expected_code;
  int64_t expected_signal;
  file_check file;
  bool expects_stdout, forbids_text, leaks;
} verdict_cases[] = {
    {.cause = "", VERDICT_OK},
    {.cause = "", VERDICT_OK, {.code = 3}, .expected_code = 3},
    {.cause = "it exited with code 0", VERDICT_WRONG_CODE, .expected_code = 3},
    {.cause = "it exited with code 0x80000000", VERDICT_WRONG_CODE, {.code = 0x80000000}},
    {.cause = "segfault",
     VERDICT_CRASH,
     {.code = 139, .signal = 11, .crash = segfault},
     .expected_code = 139},
    {.cause = "",
     VERDICT_OK,
     {.code = 139, .signal = 11, .crash = segfault},
     .expected_signal = 11},
    {.cause = "it exited with code 0", VERDICT_WRONG_CODE, .expected_signal = 11},
    {.cause = "segfault", VERDICT_CRASH, {.has_vanished = true, .crash = segfault}},
    {.cause = "", VERDICT_OK, {.crash = segfault}},
    {.cause = "it did not end", VERDICT_HANG, {.ending = ENDING_TIMED_OUT}},
    {.cause = "it did not end",
     VERDICT_EXIT_HANG,
     {.ending = ENDING_TIMED_OUT},
     .phase = PHASE_DETACH},
    {.cause = "stdout is not what was expected", VERDICT_WRONG_OUTPUT, .expects_stdout = true},
    {.cause = "stderr contains 'out'", VERDICT_WRONG_OUTPUT, .forbids_text = true},
    {.cause = "it exited with code 1", VERDICT_WRONG_CODE, {.code = 1}, .expects_stdout = true},
    {.cause = "out was not written", VERDICT_WRONG_OUTPUT, .file = {file_name, "good", false, -1}},
    {.cause = "out differs from good", VERDICT_WRONG_OUTPUT, .file = {file_name, "good", true, 0}},
    {.cause = "", VERDICT_OK, .file = {file_name, "good", true, -1}},
    {.cause = "out was left behind",
     VERDICT_WRONG_OUTPUT,
     .file = {file_name, NULL, true, -1},
     .leaks = true},
    {.cause = "it left daemon running",
     VERDICT_LEAKED_PROCESS,
     .file = {file_name, NULL, false, -1},
     .leaks = true},
};

TEST(each_record_gets_its_verdict) {
  for (size_t i = 0; i < COUNT_OF(verdict_cases); i++) {
    expectations expected = {.signal = verdict_cases[i].expected_signal,
                             .has_stdout = verdict_cases[i].expects_stdout,
                             .stdout_hash = 1};
    APPEND(expected.codes, verdict_cases[i].expected_code);
    APPEND(expected.texts, (text_rule){TEXT_FORBIDDEN, STREAM_ERROR, 0, file_name, NULL});
    cycle_record record;
    COPY(cycle_record, &record, &verdict_cases[i].record);
    record.processes = one_thread((thread_state){.phase = verdict_cases[i].phase});
    APPEND(record.outputs[STREAM_ERROR].found, verdict_cases[i].forbids_text);
    if (verdict_cases[i].leaks)
      append_text(&record.leaked, "daemon");
    file_check *files = NULL;
    APPEND(files, verdict_cases[i].file);
    judgement outcome = judge_cycle(&expected, &record, files);
    assert_string_equal(or_empty(outcome.cause), verdict_cases[i].cause);
    assert_int_equal(outcome.verdict, verdict_cases[i].verdict);
    free_judgement(&outcome);
    FREE(cycle_record, &record);
    arrfree(files);
    arrfree(expected.codes);
    arrfree(expected.texts);
  }
}

TEST(a_pass_needs_a_whole_run_that_was_watched) {
  static audit_report clean = {0}, overflowed = {.has_overflowed = true};
  static char *names[] = {file_name};
  static const struct {
    command_result result;
    command_outcome outcome;
  } cases[] = {
      {{.cycles = 1}, OUTCOME_PASS},
      {{.cycles = 1, .planned = 9}, OUTCOME_PASS},
      {{.cycles = 1, .audit = &clean}, OUTCOME_PASS},
      {{.cycles = 1, .audit_findings = 2}, OUTCOME_PASS},
      {{.planned = 9}, OUTCOME_NOT_RUN},
      {{.unfinished = 1}, OUTCOME_INCOMPLETE},
      {{.cycles = 5, .unfinished = 1}, OUTCOME_INCOMPLETE},
      {{.cycles = 5, .was_interrupted = true}, OUTCOME_INCOMPLETE},
      {{.cycles = 1, .audit = &overflowed}, OUTCOME_INCOMPLETE},
      {{.cycles = 1, .not_watched = names}, OUTCOME_INCOMPLETE},
      {{.cycles = 1, .unexpected = 1, .not_watched = names}, OUTCOME_FAIL},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++)
    assert_int_equal(outcome_of(&cases[i].result), cases[i].outcome);
}

#define LOCKING "ntdll.dll!NtWaitForAlertByThreadId ntdll.dll!RtlEnterCriticalSection "

static const struct {
  const char *summary, *stack;
  verdict_kind verdict;
  exit_phase phase;
  uint32_t loader_lock_owner;
} diagnosis_cases[] = {
    /* Windows names none of the loader's own functions. */
    {"tool is stuck in DLL detach of a.dll: tidy in a.dll waits for a critical section",
     LOCKING "a.dll!helper a.dll!tidy ntdll.dll ntdll.dll kernel32.dll tool!main",
     VERDICT_EXIT_HANG, PHASE_DETACH, 1},
    {"tool is stuck in DLL detach of ucrtbase.dll: the C runtime waits for a critical section",
     LOCKING "ucrtbase.dll ucrtbase.dll ntdll.dll tool!main", VERDICT_EXIT_HANG, PHASE_DETACH, 1},
    {"tool is stuck in DLL detach of an unknown DLL: the C runtime waits for a critical section",
     LOCKING "ntdll.dll ntdll.dll!RtlExitUserProcess tool!main", VERDICT_EXIT_HANG, PHASE_DETACH,
     1},
    /* A wrong name in a system library starts no phase. */
    {"tool is stuck while running: tidy in a.dll waits for a critical section",
     LOCKING "a.dll!tidy ntdll.dll!RtlExitUserProcess tool!main", VERDICT_HANG, PHASE_RUNNING, 1},
    {"tool is stuck in ExitProcess: main in tool waits for the loader lock", LOCKING "tool!main",
     VERDICT_EXIT_HANG, PHASE_LAST_CALL, 2},
    {"tool is stuck in ExitProcess: main in tool waits for a critical section", LOCKING "tool!main",
     VERDICT_EXIT_HANG, PHASE_LAST_CALL, 1},
    {"tool is stuck in exit handlers: tidy in tool waits for a thread to end",
     "libc.so.6!pthread_join tool!helper tool!tidy libc.so.6!exit tool!main", VERDICT_EXIT_HANG,
     PHASE_HANDLERS, 0},
    {"cause at tidy in tool, in exit handlers",
     "libc.so.6!strlen tool!tidy libc.so.6!exit tool!main", VERDICT_CRASH, PHASE_HANDLERS, 0},
    {"cause", "libc.so.6!abort", VERDICT_CRASH, PHASE_RUNNING, 0},
    /* These are the stacks of a child that crashed, and nothing is stuck. */
    {"cause", "tool!main", VERDICT_WRONG_OUTPUT, PHASE_RUNNING, 0},
};

TEST(a_diagnosis_says_only_what_was_observed) {
  for (size_t i = 0; i < COUNT_OF(diagnosis_cases); i++) {
    process_state *processes = one_thread((thread_state){
        .phase = diagnosis_cases[i].phase, .frames = parse_stack(diagnosis_cases[i].stack)});
    processes->loader_lock_owner = diagnosis_cases[i].loader_lock_owner;
    diagnosis found = diagnose(diagnosis_cases[i].verdict, "cause", processes);
    assert_string_equal(found.summary, diagnosis_cases[i].summary);
    FREE(diagnosis, &found);
    FREE_LIST(process_state, processes);
  }
}

TEST(only_an_exit_that_nothing_could_release_is_stuck) {
  static const struct {
    exit_progress progress;
    wait_kind wait;
    exit_phase phase;
    bool hears_from_outside;
    uint64_t samples, states;
  } cases[] = {
      {BLOCKED_IN_EXIT, WAIT_FOREVER, PHASE_HANDLERS, false, 2, 1},
      {BLOCKED_IN_EXIT, WAIT_FOR_LOCK, PHASE_DETACH, true, 2, 1},
      {EXITING, WAIT_FOREVER, PHASE_HANDLERS, false, 1, 1},
      {EXITING, WAIT_FOREVER, PHASE_HANDLERS, false, 20, 20},
      {NOT_EXITING, WAIT_FOREVER, PHASE_RUNNING, false, 20, 1},
      {EXITING, WAIT_MAY_END, PHASE_HANDLERS, false, 20, 1},
      {EXITING, WAIT_FOR_SIGNAL, PHASE_HANDLERS, true, 20, 1},
      {SPINNING_IN_EXIT, WAIT_NONE, PHASE_HANDLERS, false, SAMPLES_FOR_A_SPIN, 2},
      {EXITING, WAIT_NONE, PHASE_HANDLERS, false, SAMPLES_FOR_A_SPIN - 1, 2},
      {EXITING, WAIT_NONE, PHASE_HANDLERS, false, 40, 40},
      {EXITING, WAIT_NONE, PHASE_HANDLERS, true, 40, 1},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    process_state *process =
        one_thread((thread_state){.wait = cases[i].wait, .phase = cases[i].phase});
    process->hears_from_outside = cases[i].hears_from_outside;
    sample_history history = {0};
    exit_progress last = NOT_EXITING;
    for (uint64_t sample = 0; sample < cases[i].samples; sample++) {
      process->threads->state = sample % cases[i].states;
      last = judge_progress(&history, process);
    }
    assert_int_equal(last, cases[i].progress);
    FREE_LIST(process_state, process);
  }
}

static symbol_answer answer_of(const char *function, int64_t line, const char *start) {
  symbol_answer answer = {0};
  APPEND(answer.symbols, (symbol){copy_text(function), copy_text("a.c"), line, copy_text(start)});
  return answer;
}

TEST(a_name_without_a_line_has_to_begin_with_its_function) {
  static const struct {
    const char *believed, *here, *start, *at_start, *before_start;
    int64_t line;
    uint64_t function_at;
  } cases[] = {
      {"inner", "inner", "", "inner", "inner", 7, 0x2000},
      {"inner", "inner", "", "inner", "known", 0, 0x2000},
      {"", "known", "0x140001000", "known", "known", 7, 0x2000},
      {"", "known", "", "known", "known", 0, 0x2000},
      {"", "public", "", "public", "public", 0, 0x2000},
      {"inner", "far", "", "inner", "known", 0, 0x2000},
      {"", "known", "", "", "", 0, 0},
      {"", "known", "0x140001000", "", "", 0, 0},
      {"inner", "inner", "0x140002000", "", "", 0, 0},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    stack_frame frame = {.offset = 0x2010,
                         .function_at = cases[i].function_at,
                         .export_name = copy_text("known"),
                         .export_at = 0x1000};
    symbol_answer answers[] = {answer_of(cases[i].here, cases[i].line, cases[i].start),
                               answer_of(cases[i].at_start, 0, ""),
                               answer_of(cases[i].before_start, 0, "")};
    name_frame(&frame, &answers[0], &answers[1], &answers[2]);
    assert_string_equal(frame_function(&frame), cases[i].believed);
    for (size_t j = 0; j < COUNT_OF(answers); j++)
      FREE(symbol_answer, &answers[j]);
    FREE(stack_frame, &frame);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_record_gets_its_verdict),
      cmocka_unit_test(a_pass_needs_a_whole_run_that_was_watched),
      cmocka_unit_test(a_diagnosis_says_only_what_was_observed),
      cmocka_unit_test(only_an_exit_that_nothing_could_release_is_stuck),
      cmocka_unit_test(a_name_without_a_line_has_to_begin_with_its_function),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
