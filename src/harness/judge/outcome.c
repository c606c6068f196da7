#include "judge/outcome.h"

const char *why_incomplete(const command_result *result) {
  if (result->unfinished)
    return "cycles that had run far longer than the rest were cut off by --time-limit";
  if (!result->cycles)
    return "no cycle of it finished";
  if (result->was_interrupted)
    return "the run was interrupted";
  if (result->audit && result->audit->has_overflowed)
    return "the probe's log filled up, so the rest of the run was not watched";
  if (result->not_watched)
    return "the probe could not see into all of it; --allow-unwatched names what need not be";
  return NULL;
}

command_outcome outcome_of(const command_result *result) {
  if (result->unexpected || count_findings(result->audit))
    return OUTCOME_FAIL;
  if (!result->cycles && !result->unfinished)
    return OUTCOME_NOT_RUN;
  return why_incomplete(result) ? OUTCOME_INCOMPLETE : OUTCOME_PASS;
}

int status_of(const run_results *results) {
  int status = STATUS_CLEAN;
  FOR_EACH (const command_result, result, results->commands) {
    if (outcome_of(result) == OUTCOME_FAIL)
      return STATUS_FINDINGS;
    if (outcome_of(result) != OUTCOME_PASS)
      status = STATUS_COULD_NOT_RUN;
  }
  return status;
}

void mark_interrupted(run_results *results) {
  FOR_EACH (command_result, result, results->commands)
    result->was_interrupted = !results->is_complete && result->cycles < result->planned;
}
