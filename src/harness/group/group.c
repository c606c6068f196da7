#include "group/group.h"

#include "judge/diagnose.h"
#include "judge/frames.h"
#include "support/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MOST_GROUPS = 50, FRAMES_IN_A_KEY = 6, SHOWN_OUTPUT = 2000 };

void count_cycle(command_result *result, const text_rule *rules, const cycle_record *record,
                 verdict_kind verdict) {
  result->cycles++;
  result->verdicts[verdict]++;
  result->unexpected += !is_expected(result, verdict);
  result->spawn_retries += record->spawn_retries;
  result->time.total_us += record->time_us;
  double bucket = floor(log2((double)record->time_us + 1) * BUCKETS_PER_DOUBLING);
  add_to_histogram(&result->time, (int64_t)ceil(exp2(bucket / BUCKETS_PER_DOUBLING)), 1);
  FOR_EACH (const text_rule, rule, rules)
    if (rule->kind == TEXT_COUNTED)
      add_count(result, rule->label, was_found(rule, record));
}

/* Where a running thread is caught varies, so only its callers count unless it has a name. */
static void add_stack(buffer *key, const thread_state *thread) {
  const stack_frame *first = innermost_own_frame(thread->frames);
  bool spins = thread->wait == WAIT_NONE && !thread->has_crashed;
  size_t end = count_called_frames(thread->frames, thread->phase), taken = 0;
  for (size_t i = first ? (size_t)(first - thread->frames) : end;
       i < end && taken < FRAMES_IN_A_KEY; i++) {
    const stack_frame *frame = &thread->frames[i];
    if (is_system_frame(frame) || (spins && frame == first && !*frame_function(frame)))
      continue;
    char *identity = identify_frame(frame);
    buffer_format(key, " %s", identity);
    free(identity);
    taken++;
  }
}

static char *key_of(const process_state *processes, const judgement *outcome) {
  culprit blamed = find_culprit(processes);
  buffer key = {0};
  buffer_format(&key, "%s %s %s", NAME_OF(verdict_kind, outcome->verdict), outcome->cause,
                blamed.thread ? blamed.process->name : "");
  if (blamed.thread)
    add_stack(&key, blamed.thread);
  char *hashed = format_text("%016" PRIx64, hash_bytes(key.bytes, key.size, 0));
  buffer_free(&key);
  return hashed;
}

static char *end_of_output(const buffer *excerpt) {
  if (!excerpt->size)
    return NULL;
  size_t skipped = excerpt->size > SHOWN_OUTPUT ? excerpt->size - SHOWN_OUTPUT : 0;
  char *shown = printable(excerpt->bytes + skipped, excerpt->size - skipped, true);
  replace_text(&shown, format_text("%s%s", skipped ? "[...] " : "", shown));
  return shown;
}

failure_group group_of_one(int64_t cycle, const cycle_record *record, const judgement *outcome) {
  return (failure_group){.key = key_of(record->processes, outcome),
                         .verdict = outcome->verdict,
                         .cause = copy_text(outcome->cause),
                         .detail = outcome->detail ? copy_text(outcome->detail) : NULL,
                         .count = 1,
                         .cycle = cycle,
                         .diagnosis = diagnose(outcome->verdict, outcome->cause, record->processes),
                         .processes = COPY_LIST(process_state, record->processes),
                         .end_of_stdout = end_of_output(&record->outputs[STREAM_OUT].excerpt),
                         .end_of_stderr = end_of_output(&record->outputs[STREAM_ERROR].excerpt)};
}

static failure_group *find_group(const command_result *result, const char *key) {
  FOR_EACH (failure_group, group, result->groups)
    if (strcmp(group->key, key) == 0)
      return group;
  return NULL;
}

static failure_group *remainder_for(command_result *result, verdict_kind verdict) {
  static const char cause[] = "further causes, not told apart";
  const char *key = NAME_OF(verdict_kind, verdict);
  if (!find_group(result, key))
    APPEND(result->groups, (failure_group){.key = copy_text(key),
                                           .verdict = verdict,
                                           .cause = copy_text(cause),
                                           .diagnosis = diagnose(verdict, cause, NULL),
                                           .is_remainder = true});
  return find_group(result, key);
}

failure_group *merge_group(command_result *result, const failure_group *group) {
  failure_group *kept = find_group(result, group->key);
  if (!kept && length_of(result->groups) >= MOST_GROUPS)
    kept = remainder_for(result, group->verdict);
  if (!kept) {
    kept = arraddnptr(result->groups, 1);
    COPY(failure_group, kept, group);
    return kept;
  }
  add_wrapping(&kept->count, group->count);
  append_texts(&kept->saved, group->saved);
  return kept;
}

static int commonest_first(const void *left_group, const void *right_group) {
  const failure_group *left = left_group, *right = right_group;
  return (left->count < right->count) - (left->count > right->count);
}

void sort_groups(run_results *results) {
  FOR_EACH (command_result, result, results->commands)
    sort_list(result->groups, sizeof *result->groups, commonest_first);
}
