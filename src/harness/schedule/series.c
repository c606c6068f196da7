#include "schedule/series.h"

#include "group/group.h"
#include "judge/audit.h"
#include "schedule/examine.h"
#include "schedule/scratch.h"
#include "store/failure.h"
#include "support/files.h"

/* Generous, since only a hang outside the exit waits for the limit. */
enum { LIMIT_UNTIL_LEARNT_MS = 60000, SHORTEST_LIMIT_MS = 5000, LIMIT_OVER_SLOWEST = 10 };
enum { CYCLES_TO_LEARN_FROM = 3, FIRST_LOOK_MS = 150, FIRST_LOOK_OVER_MEAN = 3 };
enum { AUDIT_LIMIT_MS = 600000 };

bool has_work(const series *cycles) {
  return !cycles->is_learning && cycles->issued < cycles->command->cycles;
}

int64_t current_limit_ms(const series *cycles) {
  int64_t learnt = cycles->slowest_us / 1000 * LIMIT_OVER_SLOWEST;
  int64_t least = cycles->command->purpose == FOR_AUDIT  ? AUDIT_LIMIT_MS
                  : cycles->ended < CYCLES_TO_LEARN_FROM ? LIMIT_UNTIL_LEARNT_MS
                                                         : SHORTEST_LIMIT_MS;
  int64_t given = cycles->command->settings->timeout_ms;
  return given ? given : learnt > least ? learnt : least;
}

static probe_mode choose_probe(const series *cycles) {
  const command_settings *settings = cycles->command->settings;
  return cycles->command->purpose == FOR_AUDIT || cycles->is_learning ? PROBE_AUDIT
         : settings->amplify                                          ? PROBE_AMPLIFY
         : settings->bare                                             ? PROBE_OFF
                                                                      : PROBE_CRASHES;
}

cycle_request begin_attempt(series *cycles, attempt *next) {
  const plan *command = cycles->command;
  if (!cycles->began_ns)
    cycles->began_ns = uv_hrtime();
  cycles->is_learning = command->settings->amplify && !command->knows_targets;
  *next = (attempt){.of = cycles,
                    .number = cycles->is_learning ? 0 : ++cycles->issued,
                    .scratch = take_scratch(command->may_reuse_scratch),
                    .limit_ms = current_limit_ms(cycles)};
  next->dump = command->settings->dump ? format_text("%s.dmp", next->scratch) : NULL;
  cycle_request request =
      make_request(command, next->number, next->scratch, next->dump, choose_probe(cycles));
  int64_t mean_ms = cycles->ended ? cycles->total_us / cycles->ended / 1000 : 0;
  request.limit_ms = next->limit_ms;
  request.limit_is_learnt = !command->settings->timeout_ms;
  request.first_look_ms = FIRST_LOOK_MS + mean_ms * FIRST_LOOK_OVER_MEAN;
  return request;
}

static void take_audit(series *cycles, const cycle_record *record) {
  plan *command = cycles->command;
  command_result *result = cycles->result;
  audit_report audit = judge_audit(record, cycles->suppressions);
  result->not_watched = list_not_watched(record->audit, command->settings->allowed_unwatched);
  if (cycles->is_learning) {
    command->targets = choose_targets(&audit);
    command->knows_targets = true;
    cycles->is_learning = false;
    result->audit_findings = count_findings(&audit);
    FREE(audit_report, &audit);
  } else {
    result->audit = allocate(sizeof audit);
    *result->audit = audit;
  }
}

static bool take_cycle(const attempt *done, const cycle_record *record) {
  series *cycles = done->of;
  const plan *command = cycles->command;
  if (record->ending == ENDING_EXITED) {
    cycles->ended++;
    cycles->total_us += record->time_us;
    if (record->time_us > cycles->slowest_us)
      cycles->slowest_us = record->time_us;
  }
  file_check *files = check_files(command->settings, done->scratch);
  judgement outcome = judge_cycle(&command->expected, record, files);
  count_cycle(cycles->result, command->expected.texts, record, outcome.verdict);
  cycles->result->time.wall_us = (int64_t)((uv_hrtime() - cycles->began_ns) / 1000);
  bool is_unexpected = !is_expected(cycles->result, outcome.verdict);
  if (outcome.verdict != VERDICT_OK) {
    failure_group itself = group_of_one(done->number, record, &outcome);
    failure_group *group = merge_group(cycles->result, &itself);
    if (is_unexpected && command->purpose == FOR_STRESS)
      save_failure(&(failure){command, cycles->result, &itself, record, done->scratch, done->dump},
                   group);
    FREE(failure_group, &itself);
  }
  free_judgement(&outcome);
  free_file_checks(files);
  return is_unexpected;
}

static void clear_attempt(attempt *done, bool may_reuse_scratch) {
  if (done->scratch)
    return_scratch(done->scratch, may_reuse_scratch);
  if (done->dump)
    remove_tree(done->dump);
  free(done->dump);
  *done = (attempt){0};
}

bool finish_attempt(attempt *done, cycle_record *record) {
  const plan *command = done->of->command;
  check_started(command, record);
  complete_record(command->where, command->settings->symbols, record);
  if (record->audit)
    take_audit(done->of, record);
  bool is_unexpected = done->number && take_cycle(done, record);
  clear_attempt(done, command->may_reuse_scratch);
  return is_unexpected;
}

/* Something may still be running in its directory. */
void drop_attempt(attempt *done) { clear_attempt(done, false); }
