/* `quietus run`'s part of this stage: a command that runs as if we were not there. */
#ifndef QUIETUS_HARNESS_CYCLE_WRAP_H
#define QUIETUS_HARNESS_CYCLE_WRAP_H

#include "records/cycle.h"

/* Sends a record for each trouble, and ends nothing until it is told to go on. The last record is
 * the only one that says ENDING_EXITED or ENDING_NOT_STARTED. False if the channel closed before
 * the command had ended. */
bool wrap_command(const cycle_request *request);

#endif
