#include "host/series.h"

#include "group/findings.h"
#include "group/group.h"
#include "group/save.h"
#include "host/scratch.h"
#include "support/files.h"
#include "symbolise/symbolise.h"

#include <stdlib.h>
#include <uv.h>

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
  return cycles->command->timeout_ms ? cycles->command->timeout_ms
         : learnt > least            ? learnt
                                     : least;
}

static probe_mode choose_probe(const series *cycles) {
  const json_t *settings = cycles->command->settings;
  return cycles->command->purpose == FOR_AUDIT || cycles->is_learning ? PROBE_AUDIT
         : flag_field(settings, "amplify")                            ? PROBE_AMPLIFY
         : flag_field(settings, "bare")                               ? PROBE_OFF
                                                                      : PROBE_CRASHES;
}

json_t *begin_attempt(series *cycles, attempt *next, const json_t *options) {
  const plan *command = cycles->command;
  if (!cycles->began_ns)
    cycles->began_ns = uv_hrtime();
  cycles->is_learning = flag_field(command->settings, "amplify") && !command->targets;
  *next = (attempt){.of = cycles,
                    .number = cycles->is_learning ? 0 : ++cycles->issued,
                    .scratch = take_scratch(command->may_reuse_scratch),
                    .limit_ms = current_limit_ms(cycles)};
  json_t *request = make_request(command, next->number, next->scratch, choose_probe(cycles));
  set_number(request, "limit_ms", next->limit_ms);
  set_flag(request, "limit_is_learnt", !command->timeout_ms);
  set_number(request, "first_look_ms",
             FIRST_LOOK_MS + (cycles->ended
                                  ? cycles->total_us / cycles->ended / 1000 * FIRST_LOOK_OVER_MEAN
                                  : 0));
  if (flag_field(options, "dump")) {
    next->dump = format_text("%s.dmp", next->scratch);
    char *seen = to_program_path(command->where, next->dump);
    set_text(request, "dump", seen);
    free(seen);
  }
  return request;
}

static json_t *audit_of(const plan *command, const json_t *record, const json_t *options) {
  if (!size_of_field(field(record, "audit"), "processes") && field_is(record, "ending", "exited"))
    fatal("the probe could not be loaded into %s, so nothing was watched: %s", command->program,
          command->where->is_windows ? "it ended before its DLLs had started"
                                     : "it is statically linked or set-user-ID");
  return make_findings(command, record, field(options, "suppressions"));
}

static bool count_cycle(attempt *done, message *record, const json_t *options) {
  series *cycles = done->of;
  judgement outcome = judge(cycles->command, record->json, done->scratch);
  json_t *group =
      add_cycle(cycles->result, cycles->command->sought, done->number, record, &outcome);
  set_number(field(cycles->result, "time"), "wall_us",
             (int64_t)((uv_hrtime() - cycles->began_ns) / 1000));
  bool unexpected = !is_expected(cycles->result, verdict_names[outcome.verdict]);
  if (group && unexpected && cycles->command->purpose == FOR_STRESS)
    save_failure(&(failure){cycles->command->settings, options, cycles->command, cycles->result,
                            group, done->number, record, done->scratch, done->dump});
  free_judgement(&outcome);
  return unexpected;
}

static void clear_attempt(attempt *done, bool may_reuse_scratch) {
  if (done->scratch)
    return_scratch(done->scratch, may_reuse_scratch);
  if (done->dump)
    remove_tree(done->dump);
  free(done->dump);
  *done = (attempt){0};
}

bool finish_attempt(attempt *done, message *record, const json_t *options) {
  series *cycles = done->of;
  plan *command = cycles->command;
  check_started(command, record->json, &record->excerpts[1]);
  if (field(record->json, "processes") || field(record->json, "audit")) {
    localise_paths(command->where, record->json);
    symbolise(record->json, field(options, "symbols"));
  }
  if (field_is(record->json, "ending", "exited") && done->number) {
    int64_t us = number_field(record->json, "time_us");
    cycles->ended++;
    cycles->total_us += us;
    cycles->slowest_us = us > cycles->slowest_us ? us : cycles->slowest_us;
  }
  json_t *audit = field(record->json, "audit") ? audit_of(command, record->json, options) : NULL;
  if (audit && !done->number) {
    command->targets = choose_targets(audit);
    cycles->is_learning = false;
  } else if (audit) {
    json_object_set(cycles->result, "audit", audit);
  }
  json_decref(audit);
  bool unexpected = done->number && count_cycle(done, record, options);
  clear_attempt(done, command->may_reuse_scratch);
  return unexpected;
}

/* Something may still be running in its directory. */
void drop_attempt(attempt *done) { clear_attempt(done, false); }
