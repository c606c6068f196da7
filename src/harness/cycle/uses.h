/* A log can hold millions of uses. These keep what is sent to the host small. */
#ifndef QUIETUS_HARNESS_CYCLE_USES_H
#define QUIETUS_HARNESS_CYCLE_USES_H

#include "capture/capture.h"
#include "records/observations.h"

/* Drops the uses that no other thread can conflict with, and the stacks that no exit concerns. */
void select_uses(watched_process *process);
/* Turns each use's stack from a place in the log into one in the process. With no address space
 * there are none. */
void describe_stacks(const probe_log *log, address_space *space, watched_process *process);

#endif
