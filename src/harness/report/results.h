/* Results files. docs/results.md gives the format. */
#ifndef QUIETUS_HARNESS_RESULTS_H
#define QUIETUS_HARNESS_RESULTS_H

#include "report/statistics.h"
#include "support/json.h"

json_t *new_results(void);
/* A JSON file of ours in a format that this release reads. Anything else is fatal. */
json_t *load_stored_json(const char *path, const char *what, size_t limit);
/* NULL, or a complaint to free. */
char *check_results(const json_t *results);
/* Commands with the same name and platform become one. */
void merge_results(json_t *into, const json_t *from);
json_t *load_results(const json_t *paths);

/* The cycles whose verdict was not ok, expected or not. */
tally failures_of(const json_t *result);
/* An unexpected verdict, or an audit's finding. */
bool has_findings(const json_t *result);
/* NULL, or why having no findings is not enough for a pass. */
const char *why_incomplete(const json_t *result);
/* PASS, FAIL, NOT RUN or INCOMPLETE. */
const char *outcome_of(const json_t *result);
int status_of(const json_t *results);

#endif
