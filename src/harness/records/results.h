/* A run's results, as docs/results.md describes them. They do not grow with the number of cycles.
 */
#ifndef QUIETUS_HARNESS_RECORDS_RESULTS_H
#define QUIETUS_HARNESS_RECORDS_RESULTS_H

#include "records/findings.h"

#define BUCKETS_PER_DOUBLING 4

typedef enum verdict_kind {
  VERDICT_OK,
  VERDICT_HANG,
  VERDICT_EXIT_HANG,
  VERDICT_CRASH,
  VERDICT_WRONG_CODE,
  VERDICT_WRONG_OUTPUT,
  VERDICT_LEAKED_PROCESS
} verdict_kind;

enum { VERDICT_COUNT = VERDICT_LEAKED_PROCESS + 1 };

typedef int64_t verdict_counts[VERDICT_COUNT];

typedef enum platform_kind { PLATFORM_LINUX, PLATFORM_WINE, PLATFORM_WINDOWS } platform_kind;

/* What a failure's stacks mean. All but the summary may be NULL. */
typedef struct diagnosis {
  char *summary, *phase, *dll, *waits_on, *fix;
} diagnosis;

/* The cycles that failed in one way, and the first of them in full. */
typedef struct failure_group {
  char *key;
  verdict_kind verdict;
  char *cause, *detail;
  int64_t count, cycle;
  diagnosis diagnosis;
  process_state *processes;
  char *end_of_stdout, *end_of_stderr;
  char **saved;
  bool is_remainder; /* it counts the causes that there was no room for */
} failure_group;

typedef struct counter {
  char *label;
  int64_t count;
} counter;

typedef struct time_bucket {
  int64_t from_us, count;
} time_bucket;

typedef struct cycle_times {
  int64_t wall_us, total_us;
  time_bucket *histogram; /* rising */
} cycle_times;

typedef struct command_result {
  char *name, **command;
  platform_kind platform;
  char *row, *column;
  int64_t cycles, planned, unfinished, unexpected, spawn_retries;
  bool was_interrupted;
  verdict_counts verdicts;
  verdict_kind *expected;
  counter *counts;
  maybe_number seed;      /* set if it was amplified */
  int64_t audit_findings; /* of the audit that guided amplify */
  char **not_watched;     /* programs and libraries that the probe could not see into */
  cycle_times time;
  failure_group *groups;
  audit_report *audit;
} command_result;

typedef struct run_results {
  int64_t format;
  char *release;
  bool is_complete;
  command_result *commands;
} run_results;

extern const schema verdict_kind_schema, platform_kind_schema, diagnosis_schema,
    failure_group_schema, command_result_schema, run_results_schema;

run_results new_results(void);

/* A damaged file's counts can be anything. */
static inline void add_wrapping(int64_t *sum, int64_t more) {
  *sum = (int64_t)((uint64_t)*sum + (uint64_t)more);
}

void add_count(command_result *result, const char *label, int64_t count);
void add_to_histogram(cycle_times *time, int64_t from_us, int64_t count);
bool is_expected(const command_result *result, verdict_kind verdict);

#endif
