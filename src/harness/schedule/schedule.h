/* Keeps a number of runners busy with the commands' cycles. */
#ifndef QUIETUS_HARNESS_SCHEDULE_SCHEDULE_H
#define QUIETUS_HARNESS_SCHEDULE_SCHEDULE_H

#include "plan/plan.h"

/* Plans each command's settings, runs them all, prints the report and returns the exit status. The
 * options are those of the whole run. */
int run_commands(const command_settings *commands, purpose why, const command_settings *options);

#endif
