/* Whether an exit is getting anywhere, from one sample of a process to the next. Nothing here looks
 * at a process. It is in this stage because the runner has to know when to stop waiting. */
#ifndef QUIETUS_HARNESS_CYCLE_PROGRESS_H
#define QUIETUS_HARNESS_CYCLE_PROGRESS_H

#include "records/stacks.h"

enum { SAMPLES_FOR_A_SPIN = 16 };

typedef enum exit_progress {
  NOT_EXITING,
  EXITING,
  SPINNING_IN_EXIT, /* its registers and stack keep coming back to the same few states */
  BLOCKED_IN_EXIT   /* every thread is in a wait that only another of them could end */
} exit_progress;

/* Of one process. It starts zeroed. */
typedef struct sample_history {
  uint64_t states[SAMPLES_FOR_A_SPIN];
  size_t count; /* of samples running that showed it possibly stuck */
  bool reads_the_clock;
} sample_history;

exit_progress judge_progress(sample_history *history, const process_state *process);
/* Whether anything moved between two captures of a tree. */
bool has_moved(const process_state *before, const process_state *after);

#endif
