#include "report/results.h"

#include "group/findings.h"
#include "group/group.h"
#include "support/files.h"

#include <inttypes.h>
#include <stdlib.h>

enum { FORMAT = 1, LARGEST_RESULTS = 512 << 20 };
static const int64_t most_cycles = 1000000000000;

json_t *new_results(void) {
  return json_pack("{sisssbs[]}", "format", FORMAT, "quietus", QUIETUS_VERSION, "complete", true,
                   "commands");
}

json_t *load_stored_json(const char *path, const char *what, size_t limit) {
  buffer text = read_text_file(path, what, limit);
  json_error_t error;
  json_t *stored = json_loads(text.bytes, 0, &error);
  buffer_free(&text);
  if (!stored)
    fatal("the %s %s is truncated or damaged: line %d: %s", what, path, error.line, error.text);
  if (number_field(stored, "format") > FORMAT)
    fatal("the %s %s has format %" PRId64 ", which is newer than this quietus reads", what, path,
          number_field(stored, "format"));
  if (number_field(stored, "format") != FORMAT)
    fatal("%s is not a %s: it has no \"format\": 1", path, what);
  return stored;
}

static bool adds_up(const json_t *result) {
  int64_t sum = 0;
  for (size_t i = 0; i < VERDICT_COUNT; i++) {
    int64_t count = number_field(field(result, "verdicts"), verdict_names[i]);
    if (count < 0 || count > most_cycles)
      return false;
    sum += count;
  }
  return json_is_object(field(result, "verdicts")) && sum == number_field(result, "cycles");
}

char *check_results(const json_t *results) {
  if (!json_is_array(field(results, "commands")))
    return copy_text("it has no list of commands");
  FOR_EACH (result, field(results, "commands")) {
    bool groups_are_objects = true;
    FOR_EACH (group, field(result, "groups"))
      groups_are_objects = groups_are_objects && json_is_object(group);
    if (!adds_up(result) || !groups_are_objects)
      return format_text("the verdicts of command %zu do not add up to its cycles, or its groups "
                         "are damaged",
                         result_at.index + 1);
  }
  return NULL;
}

static void add_counts(json_t *into, json_t *from) {
  const char *key;
  json_t *count;
  json_object_foreach (from, key, count) {
    if (json_is_object(count))
      add_counts(object_field(into, key), count);
    else
      add_number(into, key, json_integer_value(count));
  }
}

static void merge_result(json_t *into, json_t *from) {
  static const char *const numbers[] = {"cycles", "planned", "unexpected", "unfinished",
                                        "spawn_retries"};
  static const char *const tables[] = {"verdicts", "counts", "time"};
  for (size_t i = 0; i < COUNT_OF(numbers); i++)
    add_number(into, numbers[i], number_field(from, numbers[i]));
  for (size_t i = 0; i < COUNT_OF(tables); i++)
    add_counts(object_field(into, tables[i]), field(from, tables[i]));
  FOR_EACH (group, field(from, "groups")) {
    json_t *kept = merge_group(into, group);
    if (kept != group && field(group, "saved"))
      json_array_extend(array_field(kept, "saved"), field(group, "saved"));
  }
}

static char *identity_of(const json_t *result) {
  return format_text("%s %d %s", text_field(result, "platform"), field(result, "seed") != NULL,
                     text_field(result, "name"));
}

void merge_results(json_t *into, const json_t *from) {
  json_t *known = json_object();
  size_t old_count = size_of_field(into, "commands");
  json_t *all = json_copy(field(into, "commands"));
  json_array_extend(all, field(from, "commands"));
  FOR_EACH (result, all) {
    char *identity = identity_of(result);
    /* Audits are listed apart, since their findings do not add up. */
    json_t *twin = field(result, "audit") ? NULL : field(known, identity);
    if (twin)
      merge_result(twin, result);
    else if (result_at.index >= old_count)
      json_array_append(field(into, "commands"), result);
    if (!twin && !field(result, "audit"))
      json_object_set(known, identity, result);
    free(identity);
  }
  if (json_is_false(field(from, "complete")))
    set_flag(into, "complete", false);
  json_decref(all);
  json_decref(known);
}

json_t *load_results(const json_t *paths) {
  json_t *merged = new_results();
  FOR_EACH (path, paths) {
    char *file = is_directory(as_text(path)) ? format_text("%s/results.json", as_text(path))
                                             : copy_text(as_text(path));
    json_t *results = load_stored_json(file, "results file", LARGEST_RESULTS);
    char *complaint = check_results(results);
    if (complaint)
      fatal("the results file %s is damaged: %s", file, complaint);
    merge_results(merged, results);
    json_decref(results);
    free(file);
  }
  return merged;
}

tally failures_of(const json_t *result) {
  int64_t cycles = number_field(result, "cycles");
  return (tally){cycles - number_field(field(result, "verdicts"), "ok"), cycles};
}

bool has_findings(const json_t *result) {
  return number_field(result, "unexpected") || count_findings(field(result, "audit"), "finding");
}

const char *why_incomplete(const json_t *result) {
  if (number_field(result, "unfinished"))
    return "cycles that had run far longer than the rest were cut off by --time-limit";
  if (!number_field(result, "cycles"))
    return "no cycle of it finished";
  if (flag_field(field(result, "audit"), "overflowed"))
    return "the probe's log filled up, so the rest of the run was not watched";
  return NULL;
}

const char *outcome_of(const json_t *result) {
  if (has_findings(result))
    return "FAIL";
  if (!number_field(result, "cycles") && !number_field(result, "unfinished"))
    return "NOT RUN";
  return why_incomplete(result) ? "INCOMPLETE" : "PASS";
}

int status_of(const json_t *results) {
  int status = STATUS_CLEAN;
  FOR_EACH (result, field(results, "commands")) {
    if (has_findings(result))
      return STATUS_FINDINGS;
    if (why_incomplete(result))
      status = STATUS_COULD_NOT_RUN;
  }
  return status;
}
