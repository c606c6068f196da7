/* The programs that a job starts, which it tells only as they come. */
#ifndef QUIETUS_HARNESS_CYCLE_HISTORY_WINDOWS_H
#define QUIETUS_HARNESS_CYCLE_HISTORY_WINDOWS_H

#include "cycle/tree.h"

#include <windows.h>

/* For a job that is new and empty. */
void follow_job(HANDLE job);
/* Stops following it. NULL if none was being followed. */
started_program *take_job_history(void);

#endif
