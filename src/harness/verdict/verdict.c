#include "verdict/verdict.h"

#include "capture/phase.h"
#include "support/files.h"
#include "support/quoting.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *const verdict_names[VERDICT_COUNT] = {
    "ok", "hang", "exit_hang", "crash", "wrong_code", "wrong_output", "leaked_process"};

verdict judge_stacks(const json_t *processes) {
  FOR_EACH (process, processes)
    if (exiting_thread(process))
      return VERDICT_EXIT_HANG;
  return VERDICT_HANG;
}

static bool has_right_code(const plan *command, const json_t *record) {
  uint32_t code = (uint32_t)number_field(record, "code");
  const json_t *expected = field(command->settings, "expect-code");
  if (field(command->settings, "expect-signal"))
    return number_field(record, "signal") == number_field(command->settings, "expect-signal");
  /* A shell shows a signal as a code, but the program did not exit with it. */
  if (field(record, "signal") || field(record, "vanished"))
    return false;
  if (!expected)
    return code == 0;
  FOR_EACH (one, expected)
    if (((uint32_t)json_integer_value(one) & (command->where->is_windows ? UINT32_MAX : 0xff)) ==
        code)
      return true;
  return false;
}

static judgement judge_streams(const plan *command, const json_t *record) {
  const json_t *actual = field(record, "stdout"), *expected = command->expected_stdout;
  if (expected && number_field(actual, "hash") != number_field(expected, "hash"))
    return (judgement){VERDICT_WRONG_OUTPUT, copy_text("stdout is not what was expected"),
                       format_text("it has %" PRId64 " bytes, and the expected text has %" PRId64,
                                   number_field(actual, "size"), number_field(expected, "size"))};
  FOR_EACH (wanted, command->sought) {
    const json_t *found = json_array_get(field(record, "found"), wanted_at.index);
    bool unwanted = field_is(wanted, "rule", "stderr-lacks");
    if (!field_is(wanted, "rule", "count") && json_is_true(found) == unwanted)
      return (judgement){VERDICT_WRONG_OUTPUT,
                         format_text("%.6s %s '%s'", text_field(wanted, "rule"),
                                     unwanted ? "contains" : "lacks", text_field(wanted, "text")),
                         NULL};
  }
  return (judgement){VERDICT_OK, NULL, NULL};
}

static char *path_in_scratch(const char *given, const char *scratch) {
  char *name = replace_all(given, "{scratch}", scratch), *path = absolute_path(name, scratch);
  free(name);
  return path;
}

static judgement judge_files(const plan *command, const char *scratch) {
  judgement outcome = {VERDICT_OK, NULL, NULL};
  FOR_EACH (pair, field(command->settings, "expect-file")) {
    const char *reference = strchr(as_text(pair), '=') + 1;
    char *given = format_text("%.*s", (int)(reference - 1 - as_text(pair)), as_text(pair));
    char *path = path_in_scratch(given, scratch);
    int64_t difference = outcome.cause ? -1 : is_file(path) ? compare_files(path, reference) : -2;
    if (difference == -2 && !is_file(reference))
      fatal("--expect-file: %s has gone", reference);
    if (difference == -2)
      outcome = (judgement){VERDICT_WRONG_OUTPUT, format_text("%s was not written", given), NULL};
    else if (difference >= 0)
      outcome =
          (judgement){VERDICT_WRONG_OUTPUT, format_text("%s differs from %s", given, reference),
                      format_text("first at byte %" PRId64, difference)};
    free(path);
    free(given);
  }
  FOR_EACH (name, field(command->settings, "expect-absent")) {
    char *path = path_in_scratch(as_text(name), scratch);
    if (!outcome.cause && exists(path))
      outcome =
          (judgement){VERDICT_WRONG_OUTPUT, format_text("%s was left behind", as_text(name)), NULL};
    free(path);
  }
  return outcome;
}

judgement judge(const plan *command, const json_t *record, const char *scratch) {
  int64_t code = number_field(record, "code");
  if (!field_is(record, "ending", "exited"))
    return (judgement){judge_stacks(field(record, "processes")), copy_text("it did not end"),
                       format_text(field_is(record, "ending", "stuck")
                                       ? "seen to be stuck after %.1f s"
                                       : "timed out after %.1f s",
                                   (double)number_field(record, "time_us") / 1e6)};
  if (!has_right_code(command, record) && field(record, "crash"))
    return (judgement){VERDICT_CRASH, copy_text(text_field(record, "crash")), NULL};
  if (!has_right_code(command, record))
    return (judgement){VERDICT_WRONG_CODE,
                       format_text(code > 0xffff ? "it exited with code 0x%08" PRIx64
                                                 : "it exited with code %" PRIu64,
                                   (uint64_t)code),
                       NULL};
  judgement outcome = judge_streams(command, record);
  if (!outcome.cause)
    outcome = judge_files(command, scratch);
  if (!outcome.cause && size_of_field(record, "leaked")) {
    char *names = shell_command_line(field(record, "leaked"));
    outcome = (judgement){
        VERDICT_LEAKED_PROCESS,
        format_text("it left %s running", as_text(json_array_get(field(record, "leaked"), 0))),
        format_text("left: %.200s; --allow-process permits a daemon", names)};
    free(names);
  }
  return outcome;
}

void free_judgement(judgement *outcome) {
  free(outcome->cause);
  free(outcome->detail);
}
