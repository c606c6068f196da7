/* One line on stderr: redrawn on a terminal, and now and then elsewhere. */
#ifndef QUIETUS_HARNESS_PROGRESS_H
#define QUIETUS_HARNESS_PROGRESS_H

#include "support/json.h"

void show_progress(const json_t *results, double elapsed_s);
void clear_progress(void);

#endif
