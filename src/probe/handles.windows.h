#ifndef QUIETUS_PROBE_HANDLES_WINDOWS_H
#define QUIETUS_PROBE_HANDLES_WINDOWS_H

#include <stdbool.h>
#include <windows.h>

typedef struct probe_signal {
  bool is_unnamed; /* an event or semaphore that no other process can open; false for the rest */
  bool is_inheritable;
  ULONG handle_count, reference_count; /* in all processes */
} probe_signal;

probe_signal probe_examine_signal(HANDLE object);

#endif
