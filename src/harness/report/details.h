/* Stacks, groups and findings as plain text. */
#ifndef QUIETUS_HARNESS_REPORT_DETAILS_H
#define QUIETUS_HARNESS_REPORT_DETAILS_H

#include "report/words.h"

/* Identical stacks are shown once. */
void write_stacks(buffer *out, const process_state *processes, bool in_full);
void write_group(buffer *out, const failure_group *group, bool in_full);
/* The groups, and then the audit. */
void write_details(buffer *out, const command_result *result, bool in_full);

#endif
