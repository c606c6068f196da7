#ifndef QUIETUS_PROBE_HANDLES_WINDOWS_H
#define QUIETUS_PROBE_HANDLES_WINDOWS_H

#include <stdbool.h>
#include <windows.h>

/* An event or semaphore with no name, which other processes therefore do not signal. */
bool probe_is_private_signal(HANDLE object);

#endif
