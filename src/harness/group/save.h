/* Saved failures: a directory each, fit to attach to a bug report. docs/failures.md lists them. */
#ifndef QUIETUS_HARNESS_SAVE_H
#define QUIETUS_HARNESS_SAVE_H

#include "cycle/record.h"
#include "plan/plan.h"

typedef struct failure {
  const json_t *settings; /* the command's */
  const json_t *options;  /* the run's: where to save, and which variables */
  const plan *command;    /* NULL for a command that `run` left to the shell's rules */
  const json_t *result;
  json_t *group;
  int64_t cycle;
  const message *record;
  const char *scratch, *dump; /* either may be NULL */
} failure;

/* Does nothing once the group has its few. Adds the path to the group's `saved`. */
void save_failure(const failure *what);

/* The settings that run it again, with the overrides on top. Anything amiss is fatal. */
json_t *load_failure(const char *directory, json_t *overrides);

#endif
