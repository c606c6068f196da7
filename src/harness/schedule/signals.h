/* The command's own signals, and those that it takes for a wrapped command. */
#ifndef QUIETUS_HARNESS_SCHEDULE_SIGNALS_H
#define QUIETUS_HARNESS_SCHEDULE_SIGNALS_H

#include "records/cycle.h"

/* A write to a runner that has died, or past the limit on file sizes, then only fails. */
void survive_failed_writes(void);
/* Before anything else has touched them: gives the command the signals and streams that we got. */
void inherit_signals(cycle_request *request);
/* Calls the function, on libuv's default loop, for each signal that the command should hear of. */
void catch_signals(const cycle_request *request, void (*on_signal)(int signal_number));
/* Returns only where there are no signals. */
void die_of_signal(int signal_number);

#endif
