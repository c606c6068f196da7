#include "cycle/survey.h"

#include "capture/capture.h"
#include "cycle/tree.h"

static int by_longest_wait(const void *left_suspect, const void *right_suspect) {
  const suspect *left = left_suspect, *right = right_suspect;
  uint64_t left_wait = left->looks - left->last_sample;
  uint64_t right_wait = right->looks - right->last_sample;
  /* One that has begun to look stuck needs its next sample at once. */
  if ((left->history.count != 0) != (right->history.count != 0))
    return left->history.count ? -1 : 1;
  return (left_wait < right_wait) - (left_wait > right_wait);
}

void update_suspects(suspect **suspects) {
  tree_member *members = tree_processes();
  id_map *earlier = NULL, *parents = NULL;
  for (size_t i = 0; i < length_of(*suspects); i++)
    map_id(&earlier, (*suspects)[i].pid, i);
  FOR_EACH (const tree_member, member, members)
    map_id(&parents, member->parent, 0);
  suspect *now = NULL;
  FOR_EACH (const tree_member, member, members) {
    size_t place = look_up_id(earlier, member->pid);
    suspect which = place == NOT_FOUND ? (suspect){.pid = member->pid} : (*suspects)[place];
    which.has_children = look_up_id(parents, member->pid) != NOT_FOUND;
    which.looks++;
    if (which.history.count || may_be_stuck(member->pid))
      APPEND(now, which);
  }
  sort_list(now, sizeof *now, by_longest_wait);
  arrfree(*suspects);
  *suspects = now;
  free_id_map(parents);
  free_id_map(earlier);
  arrfree(members);
}

exit_progress sample_suspect(suspect *which, process_state *process) {
  *process = (process_state){0};
  which->last_sample = which->looks;
  /* A child may have been given any of its memory. */
  if (capture_process(which->pid, &(capture_options){0}, process))
    process->hears_from_outside |= which->has_children;
  return judge_progress(&which->history, process);
}

process_state *capture_tree(uint32_t wanted) {
  tree_member *members = tree_processes();
  process_state *captured = NULL, process;
  for (size_t i = 0, count = length_of(members); i < count; i++) {
    bool has_room = i < MOST_CAPTURES / 2 || count - i <= MOST_CAPTURES / 2;
    if ((has_room || members[i].pid == wanted) &&
        capture_process(members[i].pid, &(capture_options){0}, &process))
      APPEND(captured, process);
  }
  arrfree(members);
  return captured;
}

void dump_culprit(const cycle_request *request, cycle_record *record) {
  const process_state *culprit = NULL;
  /* Parents come first, and are usually just waiting. */
  FOR_EACH (const process_state, process, record->processes)
    if (!culprit || !exiting_thread(culprit))
      culprit = process;
  process_state again = {0};
  capture_options options = {.dump_path = request->dump, .dump_problem = &record->dump_problem};
  if (request->dump && culprit && !capture_process(culprit->pid, &options, &again))
    record->dump_problem = copy_text("the process had ended");
  FREE(process_state, &again);
}
