#include "records/results.h"

#include <string.h>

ENUM_SCHEMA(verdict_kind, "ok", "hang", "exit_hang", "crash", "wrong_code", "wrong_output",
            "leaked_process");
_Static_assert(COUNT_OF(verdict_kind_names) == VERDICT_COUNT, "each verdict has a name");

static const schema verdict_counts_schema = {FORM_TALLY, sizeof(verdict_counts), VERDICT_COUNT,
                                             verdict_kind_names, NULL};

ENUM_SCHEMA(platform_kind, "linux", "wine", "windows");

RECORD_SCHEMA(diagnosis, FIELD("summary", diagnosis, string, summary),
              OPTIONAL_FIELD("phase", diagnosis, string, phase),
              OPTIONAL_FIELD("dll", diagnosis, string, dll),
              OPTIONAL_FIELD("waits_on", diagnosis, string, waits_on),
              OPTIONAL_FIELD("fix", diagnosis, string, fix));

RECORD_SCHEMA(failure_group, FIELD("key", failure_group, string, key),
              FIELD("verdict", failure_group, verdict_kind, verdict),
              FIELD("cause", failure_group, string, cause),
              OPTIONAL_FIELD("detail", failure_group, string, detail),
              FIELD("count", failure_group, int64_t, count),
              OPTIONAL_FIELD("cycle", failure_group, int64_t, cycle),
              FIELD(NULL, failure_group, diagnosis, diagnosis),
              OPTIONAL_LIST("processes", failure_group, process_state, processes),
              OPTIONAL_FIELD("stdout", failure_group, string, end_of_stdout),
              OPTIONAL_FIELD("stderr", failure_group, string, end_of_stderr),
              OPTIONAL_LIST("saved", failure_group, string, saved),
              OPTIONAL_FIELD("is_remainder", failure_group, bool, is_remainder));

RECORD_SCHEMA(counter, FIELD("label", counter, string, label),
              FIELD("count", counter, int64_t, count));

RECORD_SCHEMA(time_bucket, FIELD("from_us", time_bucket, int64_t, from_us),
              FIELD("count", time_bucket, int64_t, count));

RECORD_SCHEMA(cycle_times, FIELD("wall_us", cycle_times, int64_t, wall_us),
              FIELD("total_us", cycle_times, int64_t, total_us),
              TABLE_FIELD("histogram", cycle_times, time_bucket, histogram));

RECORD_SCHEMA(command_result, FIELD("name", command_result, string, name),
              LIST_FIELD("command", command_result, string, command),
              FIELD("platform", command_result, platform_kind, platform),
              OPTIONAL_FIELD("row", command_result, string, row),
              OPTIONAL_FIELD("column", command_result, string, column),
              FIELD("cycles", command_result, int64_t, cycles),
              FIELD("planned", command_result, int64_t, planned),
              FIELD("unfinished", command_result, int64_t, unfinished),
              FIELD("unexpected", command_result, int64_t, unexpected),
              FIELD("spawn_retries", command_result, int64_t, spawn_retries),
              OPTIONAL_FIELD("interrupted", command_result, bool, was_interrupted),
              FIELD("verdicts", command_result, verdict_counts, verdicts),
              LIST_FIELD("expected", command_result, verdict_kind, expected),
              TABLE_FIELD("counts", command_result, counter, counts),
              OPTIONAL_FIELD("seed", command_result, maybe_number, seed),
              OPTIONAL_FIELD("audit_findings", command_result, int64_t, audit_findings),
              OPTIONAL_LIST("not_watched", command_result, string, not_watched),
              FIELD("time", command_result, cycle_times, time),
              LIST_FIELD("groups", command_result, failure_group, groups),
              BOXED_FIELD("audit", command_result, audit_report, audit));

RECORD_SCHEMA(run_results, FIELD("format", run_results, int64_t, format),
              FIELD("quietus", run_results, string, release),
              FIELD("complete", run_results, bool, is_complete),
              LIST_FIELD("commands", run_results, command_result, commands));

run_results new_results(void) {
  return (run_results){
      .format = STORED_FORMAT, .release = copy_text(QUIETUS_VERSION), .is_complete = true};
}

void add_count(command_result *result, const char *label, int64_t count) {
  size_t i = 0;
  while (i < length_of(result->counts) && strcmp(result->counts[i].label, label) != 0)
    i++;
  if (i == length_of(result->counts))
    APPEND(result->counts, (counter){copy_text(label), 0});
  add_wrapping(&result->counts[i].count, count);
}

void add_to_histogram(cycle_times *time, int64_t from_us, int64_t count) {
  size_t i = 0, length = length_of(time->histogram);
  while (i < length && time->histogram[i].from_us < from_us)
    i++;
  if (i == length || time->histogram[i].from_us != from_us) {
    APPEND(time->histogram, (time_bucket){0});
    memmove(&time->histogram[i + 1], &time->histogram[i], (length - i) * sizeof(time_bucket));
    time->histogram[i] = (time_bucket){from_us, 0};
  }
  add_wrapping(&time->histogram[i].count, count);
}

bool is_expected(const command_result *result, verdict_kind verdict) {
  FOR_EACH (const verdict_kind, expected, result->expected)
    if (*expected == verdict)
      return true;
  return false;
}
