/* Keeps a number of runners busy with the commands' cycles. */
#ifndef QUIETUS_HARNESS_SCHEDULE_H
#define QUIETUS_HARNESS_SCHEDULE_H

#include "plan/plan.h"

/* Plans each command's settings, runs them all, prints the report and returns the exit status. */
int run_commands(const json_t *commands, purpose why, const json_t *options);

#endif
