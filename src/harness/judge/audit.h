/* An audit's report: every process's findings, merged and ranked, and what was not watched. */
#ifndef QUIETUS_HARNESS_JUDGE_AUDIT_H
#define QUIETUS_HARNESS_JUDGE_AUDIT_H

#include "records/cycle.h"
#include "records/findings.h"

/* For a record that has observations. */
audit_report judge_audit(const cycle_record *record, const suppression *suppressions);
/* The names of the blind spots, but for those that are allowed. */
char **list_not_watched(const observations *seen, char *const *allowed);
/* Where amplify should delay. */
probe_target *choose_targets(const audit_report *audit);

#endif
