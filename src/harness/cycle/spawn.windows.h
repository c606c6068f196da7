#ifndef QUIETUS_HARNESS_SPAWN_WINDOWS_H
#define QUIETUS_HARNESS_SPAWN_WINDOWS_H

#include "cycle/tree.h"

#include <windows.h>

/* Leaves the process suspended. With no streams it gets ours. */
bool spawn(const json_t *request, const HANDLE streams[3], PROCESS_INFORMATION *child,
           tree_failure *failure);
/* The reason for the last error. */
tree_failure system_failure(const char *action);

#endif
