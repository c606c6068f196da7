/* Saved failures: a directory each, fit to attach to a bug report. docs/failures.md lists them. */
#ifndef QUIETUS_HARNESS_STORE_FAILURE_H
#define QUIETUS_HARNESS_STORE_FAILURE_H

#include "plan/plan.h"

typedef struct failure {
  const plan *command;
  const command_result *result;
  const failure_group *itself; /* as this one cycle showed it */
  const cycle_record *record;
  const char *scratch, *dump; /* either may be NULL */
} failure;

/* Adds the directory to the group's saved ones, and returns it. NULL once the group has its few, or
 * if the failure could not be saved, which is said once and stops nothing. */
const char *save_failure(const failure *what, failure_group *group);

/* The settings that run it again. Anything amiss is fatal. */
command_settings load_failure(const char *directory);

#endif
