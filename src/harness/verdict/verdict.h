#ifndef QUIETUS_HARNESS_VERDICT_H
#define QUIETUS_HARNESS_VERDICT_H

#include "plan/plan.h"

typedef enum verdict {
  VERDICT_OK,
  VERDICT_HANG,
  VERDICT_EXIT_HANG,
  VERDICT_CRASH,
  VERDICT_WRONG_CODE,
  VERDICT_WRONG_OUTPUT,
  VERDICT_LEAKED_PROCESS,
  VERDICT_COUNT
} verdict;

extern const char *const verdict_names[VERDICT_COUNT];

typedef struct judgement {
  verdict verdict;
  char *cause;  /* the same for each cycle that failed in this way; NULL for none */
  char *detail; /* particular to this cycle; may be NULL */
} judgement;

/* The first of these that applies: a hang, a crash, the code, the output, a process left. */
judgement judge(const plan *command, const json_t *record, const char *scratch);
/* VERDICT_HANG or VERDICT_EXIT_HANG. */
verdict judge_stacks(const json_t *processes);
void free_judgement(judgement *outcome);

#endif
