/* A cycle's empty directory. Making and removing one takes a tenth of a small program's cycle, so
 * one that a cycle has left as it was can serve a later one. */
#ifndef QUIETUS_HARNESS_SCHEDULE_SCRATCH_H
#define QUIETUS_HARNESS_SCHEDULE_SCRATCH_H

#include <stdbool.h>

char *take_scratch(bool may_reuse);
/* Takes over the path. */
void return_scratch(char *path, bool may_reuse);

#endif
