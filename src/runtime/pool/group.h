#ifndef QUIETUS_RUNTIME_POOL_GROUP_H
#define QUIETUS_RUNTIME_POOL_GROUP_H

#include "runtime/exit/state.h"

/* Runs one queued must-finish task as a step of the exit. False if there was none. */
bool quietus__run_owed_task(quietus__exit *current);

#endif
