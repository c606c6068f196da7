/* What a set of stacks means. */
#ifndef QUIETUS_HARNESS_DIAGNOSE_H
#define QUIETUS_HARNESS_DIAGNOSE_H

#include "support/json.h"

/* The thread that crashed, or is furthest into an exit, or failing those the likeliest cause. */
const json_t *culprit_thread(const json_t *processes, const json_t **process);
/* Sets the group's summary, and for a hang its phase, module, waits_on and fix. */
void diagnose(json_t *group);

#endif
