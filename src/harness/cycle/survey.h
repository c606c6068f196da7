/* Capturing the processes of the tree. A capture takes milliseconds, and a tree can have thousands
 * of processes, so no call here captures more than a few dozen. */
#ifndef QUIETUS_HARNESS_CYCLE_SURVEY_H
#define QUIETUS_HARNESS_CYCLE_SURVEY_H

#include "cycle/progress.h"
#include "records/cycle.h"

/* A process that may be stuck, from one look at the tree to the next. */
typedef struct suspect {
  uint32_t pid;
  bool has_children;
  sample_history history;
  uint64_t looks;       /* since it became a suspect */
  uint64_t last_sample; /* the look at which it was last captured */
  uint64_t samples_in_exit;
  bool was_reported;
} suspect;

enum { MOST_CAPTURES = 64 };

/* Replaces the list with the tree's suspects now, those that have waited longest for a capture
 * first. One that was on it keeps what is known of it. */
void update_suspects(suspect **suspects);
/* NOT_EXITING, with the process left empty, if it has gone. */
exit_progress sample_suspect(suspect *which, process_state *process);

/* Parents first. It includes the process with the given id, which may be 0. */
process_state *capture_tree(uint32_t wanted);
/* Dumps the one most likely at fault among the record's processes, if the request asks for that. */
void dump_culprit(const cycle_request *request, cycle_record *record);

#endif
