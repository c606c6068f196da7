#ifndef QUIETUS_HARNESS_CYCLE_CYCLE_H
#define QUIETUS_HARNESS_CYCLE_CYCLE_H

#include "records/cycle.h"

/* Runs the request once, leaves nothing of it but what the request allows, and sends the record.
 * False if the channel closed meanwhile. */
bool run_cycle(const cycle_request *request);

#endif
