#include "group/group.h"

#include "capture/phase.h"
#include "group/diagnose.h"
#include "group/frames.h"
#include "support/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_GROUPS = 50, FRAMES_IN_A_KEY = 6, SHOWN_OUTPUT = 2000 };

json_t *new_result(const char *name, const json_t *words, const platform *where) {
  json_t *result = json_pack("{sos[]sssis{}s[s]sisis{}s{}s[]}", "name", text_value(name), "command",
                             "platform", platform_name(where), "cycles", 0, "verdicts", "expected",
                             "ok", "unexpected", 0, "spawn_retries", 0, "counts", "time", "groups");
  FOR_EACH (word, words)
    json_array_append_new(field(result, "command"), text_value(as_text(word)));
  for (size_t i = 0; i < VERDICT_COUNT; i++)
    set_number(field(result, "verdicts"), verdict_names[i], 0);
  return result;
}

json_t *result_for(const plan *command) {
  const json_t *settings = command->settings;
  json_t *result = new_result(command->name, field(settings, "command"), command->where);
  json_object_set(result, "expected", field(settings, "expect-verdict"));
  json_object_set(result, "row", field(settings, "row"));
  json_object_set(result, "column", field(settings, "column"));
  set_number(result, "planned", command->cycles);
  if (flag_field(settings, "amplify"))
    set_number(result, "seed", command->seed);
  FOR_EACH (wanted, command->sought)
    if (field_is(wanted, "rule", "count"))
      set_number(field(result, "counts"), text_field(wanted, "label"), 0);
  return result;
}

bool is_expected(const json_t *result, const char *verdict_name) {
  return has_text(field(result, "expected"), verdict_name);
}

static void add_time(json_t *time, int64_t us) {
  char bucket[24];
  snprintf(bucket, sizeof bucket, "%.0f",
           ceil(exp2(floor(log2((double)us + 1) * BUCKETS_PER_DOUBLING) / BUCKETS_PER_DOUBLING)));
  add_number(object_field(time, "histogram"), bucket, 1);
  add_number(time, "total_us", us);
}

/* Where a running thread is caught varies, so only its callers count unless it has a name. */
static char *key_of(const json_t *record, const judgement *outcome) {
  const json_t *process = NULL, *thread = culprit_thread(field(record, "processes"), &process);
  const json_t *frames = field(thread, "frames"), *first = innermost_own_frame(frames);
  bool spins = field_is(thread, "wait", "none") && !flag_field(thread, "crashed");
  buffer key = {0};
  buffer_format(&key, "%s %s %s", verdict_names[outcome->verdict], outcome->cause,
                text_field(process, "name"));
  size_t taken = 0;
  bool reached = false;
  FOR_EACH (frame, frames) {
    reached = reached || frame == first;
    if (frame_phase(frame) != IN_PROGRAM || taken == FRAMES_IN_A_KEY)
      break;
    if (!reached || is_system_frame(frame) || (spins && frame == first && !*frame_function(frame)))
      continue;
    char *identity = identify_frame(frame);
    buffer_format(&key, " %s", identity);
    free(identity);
    taken++;
  }
  char *hashed = format_text("%016" PRIx64, hash_bytes(key.bytes, key.size, 0));
  buffer_free(&key);
  return hashed;
}

static json_t *find_group(const json_t *result, const char *key) {
  FOR_EACH (group, field(result, "groups"))
    if (field_is(group, "key", key))
      return group;
  return NULL;
}

json_t *merge_group(json_t *result, json_t *group) {
  json_t *twin = find_group(result, text_field(group, "key"));
  if (!twin && size_of_field(result, "groups") >= MOST_GROUPS) {
    json_t *rest = json_pack("{sssssssisb}", "key", text_field(group, "verdict"), "verdict",
                             text_field(group, "verdict"), "cause",
                             "further causes, not told apart", "count", 0, "is_remainder", true);
    diagnose(rest);
    twin = find_group(result, text_field(rest, "key"));
    if (!twin)
      json_array_append(array_field(result, "groups"), twin = rest);
    json_decref(rest);
  }
  if (!twin) {
    json_array_append(array_field(result, "groups"), group);
    return group;
  }
  add_number(twin, "count", number_field(group, "count"));
  return twin;
}

static void keep_end_of_output(json_t *group, const char *key, const buffer *excerpt) {
  size_t skipped = excerpt->size > SHOWN_OUTPUT ? excerpt->size - SHOWN_OUTPUT : 0;
  if (!excerpt->size)
    return;
  char *shown = printable(excerpt->bytes + skipped, excerpt->size - skipped, true);
  set_formatted(group, key, "%s%s", skipped ? "[...] " : "", shown);
  free(shown);
}

static json_t *add_failure(json_t *result, int64_t cycle, const message *record,
                           const judgement *outcome) {
  char *key = key_of(record->json, outcome);
  json_t *group =
      json_pack("{sssssosisI}", "key", key, "verdict", verdict_names[outcome->verdict], "cause",
                text_value(outcome->cause), "count", 1, "cycle", (json_int_t)cycle);
  if (!find_group(result, key)) {
    if (outcome->detail)
      set_text(group, "detail", outcome->detail);
    json_object_set(group, "processes", field(record->json, "processes"));
    keep_end_of_output(group, "stdout", &record->excerpts[0]);
    keep_end_of_output(group, "stderr", &record->excerpts[1]);
    diagnose(group);
  }
  json_t *kept = merge_group(result, group);
  json_decref(group);
  free(key);
  return kept;
}

json_t *add_cycle(json_t *result, const json_t *sought, int64_t cycle, const message *record,
                  const judgement *outcome) {
  const char *name = verdict_names[outcome->verdict];
  add_number(result, "cycles", 1);
  add_number(field(result, "verdicts"), name, 1);
  add_number(result, "unexpected", !is_expected(result, name));
  add_number(result, "spawn_retries", number_field(record->json, "spawn_retries"));
  add_time(field(result, "time"), number_field(record->json, "time_us"));
  FOR_EACH (wanted, sought) {
    const json_t *found = json_array_get(field(record->json, "found"), wanted_at.index);
    if (field_is(wanted, "rule", "count"))
      add_number(field(result, "counts"), text_field(wanted, "label"), json_is_true(found));
  }
  return outcome->verdict == VERDICT_OK ? NULL : add_failure(result, cycle, record, outcome);
}
