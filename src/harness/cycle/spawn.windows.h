#ifndef QUIETUS_HARNESS_CYCLE_SPAWN_WINDOWS_H
#define QUIETUS_HARNESS_CYCLE_SPAWN_WINDOWS_H

#include "cycle/spawn.h"

#include <windows.h>

/* Leaves the process suspended. With no streams it gets ours. */
bool spawn(const cycle_request *request, const HANDLE streams[3], PROCESS_INFORMATION *child,
           spawn_failure *failure);
/* The reason for the last error. */
spawn_failure system_failure(const char *action);

#endif
