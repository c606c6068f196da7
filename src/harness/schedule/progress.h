/* One line on stderr: redrawn on a terminal, and now and then elsewhere. */
#ifndef QUIETUS_HARNESS_SCHEDULE_PROGRESS_H
#define QUIETUS_HARNESS_SCHEDULE_PROGRESS_H

#include "records/results.h"

void show_progress(const run_results *results, double elapsed_s);
void clear_progress(void);

#endif
