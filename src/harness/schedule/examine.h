/* What only the host can add to a runner's record, before it is judged. */
#ifndef QUIETUS_HARNESS_SCHEDULE_EXAMINE_H
#define QUIETUS_HARNESS_SCHEDULE_EXAMINE_H

#include "plan/plan.h"

/* Gives its frames the host's paths and their names, and an audit what its modules hide. */
void complete_record(const platform *where, char *const *symbol_directories, cycle_record *record);
/* The files that the settings expect, or expect to be absent. */
file_check *check_files(const command_settings *settings, const char *scratch);
void free_file_checks(file_check *files);

#endif
