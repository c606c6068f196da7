/* Nothing in this folder looks at a process or a file. */
#ifndef QUIETUS_HARNESS_JUDGE_VERDICT_H
#define QUIETUS_HARNESS_JUDGE_VERDICT_H

#include "records/expectations.h"
#include "records/results.h"

typedef struct judgement {
  verdict_kind verdict;
  char *cause;  /* the same for each cycle that failed in this way; NULL for none */
  char *detail; /* particular to this cycle; may be NULL */
} judgement;

/* The first of these that applies: a hang, a crash, the code, the output, a process left. */
judgement judge_cycle(const expectations *expected, const cycle_record *record,
                      const file_check *files);
/* For processes that have not ended. It gives no detail. */
judgement judge_stacks(const process_state *processes);
void free_judgement(judgement *outcome);

#endif
