/* What a set of stacks means. */
#ifndef QUIETUS_HARNESS_JUDGE_DIAGNOSE_H
#define QUIETUS_HARNESS_JUDGE_DIAGNOSE_H

#include "records/results.h"

typedef struct culprit {
  const process_state *process;
  const thread_state *thread; /* NULL if there are no stacks */
} culprit;

/* The thread that crashed, or is furthest into an exit, or failing those the likeliest cause. */
culprit find_culprit(const process_state *processes);
diagnosis diagnose(verdict_kind verdict, const char *cause, const process_state *processes);

#endif
