/* Runs one command as if we were not there, and explains on stderr whatever goes wrong. */
#ifndef QUIETUS_HARNESS_SCHEDULE_WRAP_H
#define QUIETUS_HARNESS_SCHEDULE_WRAP_H

#include "plan/plan.h"

/* Ends this process as the command ended. */
_Noreturn void run_wrapped(const command_settings *settings);

#endif
