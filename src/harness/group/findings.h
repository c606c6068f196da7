/* From an audit's observations to ranked findings.
 *
 * audit:   {findings: [finding], processes: [{pid, name, threads}], unwatched: [SENTENCE]}
 * finding: {kind, level: "finding" | "note" | "suppressed", process, title, effect, fix, count,
 *           frames, other?: {id, standing, frames}, targets} */
#ifndef QUIETUS_HARNESS_FINDINGS_H
#define QUIETUS_HARNESS_FINDINGS_H

#include "plan/plan.h"

/* The record's frames have been symbolised. The suppressions may be NULL. */
json_t *make_findings(const plan *command, const json_t *record, const json_t *suppressions);
size_t count_findings(const json_t *audit, const char *level);
/* Where amplify should delay. */
json_t *choose_targets(const json_t *audit);

#endif
