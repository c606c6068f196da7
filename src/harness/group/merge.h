#ifndef QUIETUS_HARNESS_GROUP_MERGE_H
#define QUIETUS_HARNESS_GROUP_MERGE_H

#include "records/results.h"

/* Commands with the same name and platform become one. */
void merge_results(run_results *into, const run_results *from);

#endif
