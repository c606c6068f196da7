/* A command's result: counts, times, and its failures grouped by cause. Its size does not grow
 * with the number of cycles. docs/results.md gives the format. */
#ifndef QUIETUS_HARNESS_GROUP_H
#define QUIETUS_HARNESS_GROUP_H

#include "cycle/record.h"
#include "verdict/verdict.h"

#define BUCKETS_PER_DOUBLING 4

json_t *new_result(const char *name, const json_t *words, const platform *where);
json_t *result_for(const plan *command);
bool is_expected(const json_t *result, const char *verdict_name);

/* Counts the cycle. For one that is not ok, returns its group. */
json_t *add_cycle(json_t *result, const json_t *sought, int64_t cycle, const message *record,
                  const judgement *outcome);
/* Adds one group's count to its twin, or else adds the group. Returns the one that is kept. */
json_t *merge_group(json_t *result, json_t *group);

#endif
