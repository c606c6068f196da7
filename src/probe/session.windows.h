/* The probe's life in a Windows process. */
#ifndef QUIETUS_PROBE_SESSION_WINDOWS_H
#define QUIETUS_PROBE_SESSION_WINDOWS_H

#include "probe/inject.windows.h"

__declspec(dllexport) extern probe_status quietus_probe_status;
extern const probe_orders *probe_given_orders;

void probe_hook_everything(probe_mode mode);
void probe_report_exit(void);
/* Has the runner take the stacks now, in case the process does not survive. */
void probe_report_crash(DWORD exception, const CONTEXT *context);
/* A report holds up the faulting thread, so an exit must not overtake a crash that would have come
 * first. */
void probe_await_crashes(void);
/* Puts in the status where output may still be waiting. */
void probe_list_streams(void);

BOOL WINAPI DllMain(HINSTANCE module, DWORD reason, void *at_process_exit);

#endif
