/* One command, checked and ready to be asked for any number of cycles. */
#ifndef QUIETUS_HARNESS_PLAN_PLAN_H
#define QUIETUS_HARNESS_PLAN_PLAN_H

#include "platform/platform.h"
#include "records/expectations.h"
#include "records/settings.h"

typedef enum purpose { FOR_STRESS, FOR_AUDIT, FOR_RUN } purpose;

typedef struct plan {
  const command_settings *settings;
  purpose purpose;
  char *name;
  char *program;     /* NULL for a Linux command that `run` leaves to the shell's rules */
  size_t first_word; /* the program's, which follows any Wine */
  platform *where;
  int64_t cycles, seed;
  bool may_reuse_scratch; /* it neither takes the path for a unique name nor leaves a daemon */
  expectations expected;
  bool knows_targets; /* amplify has had its audit */
  probe_target *targets;
  cycle_request request; /* the part that every cycle shares */
} plan;

/* Whatever would keep it from running is fatal. The settings must outlive the plan. */
plan *make_plan(const command_settings *settings, purpose why);
void free_plan(plan *command);

/* Cycles count from 1. */
int64_t seed_of(const plan *command, int64_t cycle);
/* The scratch directory and the path for a dump may be NULL. */
cycle_request make_request(const plan *command, int64_t cycle, const char *scratch,
                           const char *dump, probe_mode probe);
/* A result with no cycles in it yet. */
command_result result_for(const plan *command);
/* A record that shows the program could not be started at all is fatal. */
void check_started(const plan *command, const cycle_record *record);

#endif
