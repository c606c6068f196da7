/* Adding cycles to a command's result, with its failures grouped by cause. */
#ifndef QUIETUS_HARNESS_GROUP_GROUP_H
#define QUIETUS_HARNESS_GROUP_GROUP_H

#include "judge/verdict.h"

/* Counts the cycle, and what the rules count in it. */
void count_cycle(command_result *result, const text_rule *rules, const cycle_record *record,
                 verdict_kind verdict);
/* A group of this one cycle, which was not ok. */
failure_group group_of_one(int64_t cycle, const cycle_record *record, const judgement *outcome);
/* Adds the group's count to its twin's, or else adds a copy of it. Returns the one that is kept. */
failure_group *merge_group(command_result *result, const failure_group *group);
/* Puts the commonest groups first. */
void sort_groups(run_results *results);

#endif
