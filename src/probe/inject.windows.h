/* Getting the probe into a process that was created suspended. */
#ifndef QUIETUS_PROBE_INJECT_WINDOWS_H
#define QUIETUS_PROBE_INJECT_WINDOWS_H

#include "probe/log.h"

#include <windows.h>

/* Written into the process, so that its environment stays as its parent made it. */
typedef struct probe_orders {
  uint64_t magic;
  uint32_t mode;
  bool lists_streams;
  HANDLE exit_event; /* to set on any orderly way out; for the first process alone */
  wchar_t log_name[48], event_name[48];
  wchar_t library[1024];
} probe_orders;

/* The library loads once the thread is resumed and the program's own DLLs have started. */
bool probe_inject(const PROCESS_INFORMATION *child, const probe_orders *orders, HANDLE exit_event);
/* In the process that received them. */
const probe_orders *probe_find_orders(void);

#endif
