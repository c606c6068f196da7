#include "group/merge.h"

#include "group/group.h"

static void merge_result(command_result *into, const command_result *from) {
  add_wrapping(&into->cycles, from->cycles);
  add_wrapping(&into->planned, from->planned);
  add_wrapping(&into->unexpected, from->unexpected);
  add_wrapping(&into->unfinished, from->unfinished);
  add_wrapping(&into->spawn_retries, from->spawn_retries);
  add_wrapping(&into->time.wall_us, from->time.wall_us);
  add_wrapping(&into->time.total_us, from->time.total_us);
  into->was_interrupted |= from->was_interrupted;
  if (from->audit_findings > into->audit_findings)
    into->audit_findings = from->audit_findings;
  for (size_t i = 0; i < VERDICT_COUNT; i++)
    add_wrapping(&into->verdicts[i], from->verdicts[i]);
  FOR_EACH (const counter, counted, from->counts)
    add_count(into, counted->label, counted->count);
  FOR_EACH (const time_bucket, bucket, from->time.histogram)
    add_to_histogram(&into->time, bucket->from_us, bucket->count);
  FOR_EACH_TEXT (name, from->not_watched)
    if (!has_text(into->not_watched, name))
      append_text(&into->not_watched, name);
  FOR_EACH (const failure_group, group, from->groups)
    merge_group(into, group);
}

/* Returns the place of an earlier twin, or else records this one's. Audits are listed apart, since
 * their findings do not add up. */
static size_t find_twin(text_map **places, const command_result *result, size_t own_place) {
  if (result->audit)
    return NOT_FOUND;
  char *identity =
      format_text("%d %d %s", (int)result->platform, result->seed.is_set, result->name);
  size_t place = look_up_text(*places, identity);
  if (place == NOT_FOUND)
    map_text(places, identity, own_place);
  free(identity);
  return place;
}

void merge_results(run_results *into, const run_results *from) {
  text_map *places = NULL;
  for (size_t i = 0; i < length_of(into->commands); i++)
    find_twin(&places, &into->commands[i], i);
  FOR_EACH (const command_result, result, from->commands) {
    size_t place = find_twin(&places, result, length_of(into->commands));
    if (place == NOT_FOUND)
      COPY(command_result, arraddnptr(into->commands, 1), result);
    else
      merge_result(&into->commands[place], result);
  }
  into->is_complete &= from->is_complete;
  free_text_map(places);
}
