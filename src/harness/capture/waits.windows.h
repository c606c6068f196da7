/* What each thread waits for, and who could end the wait. */
#ifndef QUIETUS_HARNESS_CAPTURE_WAITS_WINDOWS_H
#define QUIETUS_HARNESS_CAPTURE_WAITS_WINDOWS_H

#include "records/stacks.h"

#include <windows.h>

/* For a thread whose frames and phase are known. */
wait_kind wait_of(HANDLE process, HANDLE thread, const thread_state *state,
                  const probe_status *status);

#endif
