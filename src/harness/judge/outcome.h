/* Whether a command has earned a pass. */
#ifndef QUIETUS_HARNESS_JUDGE_OUTCOME_H
#define QUIETUS_HARNESS_JUDGE_OUTCOME_H

#include "records/results.h"

typedef enum command_outcome {
  OUTCOME_PASS,
  OUTCOME_FAIL, /* an unexpected verdict, or an audit's finding */
  OUTCOME_NOT_RUN,
  OUTCOME_INCOMPLETE
} command_outcome;

command_outcome outcome_of(const command_result *result);
/* NULL, or why having no findings is not enough for a pass. */
const char *why_incomplete(const command_result *result);
int status_of(const run_results *results);
/* Marks the commands that an unfinished run had not seen through, and clears the others. */
void mark_interrupted(run_results *results);

#endif
