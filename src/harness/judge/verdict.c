#include "judge/verdict.h"

#include "support/quoting.h"

#include <inttypes.h>

judgement judge_stacks(const process_state *processes) {
  bool is_exiting = false;
  FOR_EACH (const process_state, process, processes)
    is_exiting |= exiting_thread(process) != NULL;
  return (judgement){is_exiting ? VERDICT_EXIT_HANG : VERDICT_HANG, copy_text("it did not end"),
                     NULL};
}

static judgement judge_hang(const cycle_record *record) {
  judgement outcome = judge_stacks(record->processes);
  outcome.detail = format_text(
      "%s after %.1f s%s", record->ending == ENDING_STUCK ? "seen to be stuck" : "timed out",
      (double)record->time_us / 1e6, record->was_printing ? ", still printing" : "");
  return outcome;
}

static bool has_right_code(const expectations *expected, const cycle_record *record) {
  if (expected->signal)
    return record->signal == expected->signal;
  /* A shell shows a signal as a code, but the program did not exit with it. */
  if (record->signal || record->has_vanished)
    return false;
  FOR_EACH (const uint32_t, code, expected->codes)
    if (*code == (uint32_t)record->code)
      return true;
  return false;
}

static judgement judge_wrong_code(const cycle_record *record) {
  if (record->crash)
    return (judgement){VERDICT_CRASH, copy_text(record->crash), NULL};
  return (judgement){VERDICT_WRONG_CODE,
                     format_text(record->code > 0xffff ? "it exited with code 0x%08" PRIx64
                                                       : "it exited with code %" PRIu64,
                                 (uint64_t)record->code),
                     NULL};
}

static judgement judge_streams(const expectations *expected, const cycle_record *record) {
  const output_summary *out = &record->outputs[STREAM_OUT];
  if (expected->has_stdout && out->hash != expected->stdout_hash)
    return (judgement){VERDICT_WRONG_OUTPUT, copy_text("stdout is not what was expected"),
                       format_text("it has %" PRIu64 " bytes, and the expected text has %" PRIu64,
                                   out->size, expected->stdout_size)};
  FOR_EACH (const text_rule, rule, expected->texts)
    if (rule->kind == (was_found(rule, record) ? TEXT_FORBIDDEN : TEXT_REQUIRED))
      return (judgement){VERDICT_WRONG_OUTPUT,
                         format_text("%s %s '%s'", rule->stream == STREAM_OUT ? "stdout" : "stderr",
                                     rule->kind == TEXT_FORBIDDEN ? "contains" : "lacks",
                                     rule->text),
                         NULL};
  return (judgement){VERDICT_OK, NULL, NULL};
}

static judgement judge_files(const file_check *files) {
  FOR_EACH (const file_check, file, files) {
    if (file->exists != (file->reference != NULL))
      return (judgement){
          VERDICT_WRONG_OUTPUT,
          format_text("%s was %s", file->name, file->exists ? "left behind" : "not written"), NULL};
    if (file->reference && file->first_difference >= 0)
      return (judgement){VERDICT_WRONG_OUTPUT,
                         format_text("%s differs from %s", file->name, file->reference),
                         format_text("first at byte %" PRId64, file->first_difference)};
  }
  return (judgement){VERDICT_OK, NULL, NULL};
}

static judgement judge_leak(char *const *leaked) {
  char *names = shell_command_line(leaked);
  judgement outcome = {VERDICT_LEAKED_PROCESS, format_text("it left %s running", leaked[0]),
                       format_text("left: %.200s; --allow-process permits a daemon", names)};
  free(names);
  return outcome;
}

judgement judge_cycle(const expectations *expected, const cycle_record *record,
                      const file_check *files) {
  if (record->ending != ENDING_EXITED)
    return judge_hang(record);
  if (!has_right_code(expected, record))
    return judge_wrong_code(record);
  judgement outcome = judge_streams(expected, record);
  if (outcome.verdict == VERDICT_OK)
    outcome = judge_files(files);
  return outcome.verdict == VERDICT_OK && record->leaked ? judge_leak(record->leaked) : outcome;
}

void free_judgement(judgement *outcome) {
  free(outcome->cause);
  free(outcome->detail);
}
