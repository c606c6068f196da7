/* The plain text that every kind of report is built from. Whatever a user or a program supplied
 * comes out with its control characters spelt out; a format then adds its own escaping. */
#ifndef QUIETUS_HARNESS_WORDS_H
#define QUIETUS_HARNESS_WORDS_H

#include "report/statistics.h"
#include "support/json.h"

/* Exactly one line. */
PRINTF_LIKE(3, 4) void add_line(buffer *out, const char *indent, const char *format, ...);

/* Short enough to return by value. */
typedef struct phrase {
  char text[160];
} phrase;

/* "6,000" */
phrase count_phrase(int64_t count);
/* "1.5 ms" */
phrase time_phrase(double us);
/* "0 of 6,000: under 0.05% at 95%" */
phrase rate_phrase(tally seen);
/* "5,998 ok, 2 exit_hang" */
phrase verdicts_phrase(const json_t *result);
/* The cycle time that this share of cycles beat, to within the histogram's fifth. */
double time_quantile(const json_t *result, double share);
/* [[lower bound in microseconds, cycles]], rising. */
json_t *sorted_histogram(const json_t *result);

/* The lines under a command's name: verdicts, rate, times, counts. */
void write_summary(buffer *out, const json_t *result);
/* Identical stacks are shown once. */
void write_stacks(buffer *out, const json_t *processes, bool in_full);
void write_group(buffer *out, const json_t *group, bool in_full);
void write_audit(buffer *out, const json_t *audit, bool in_full);
/* The groups, commonest first, and the audit. */
void write_details(buffer *out, const json_t *result, bool in_full);
/* A sentence for each command that has a twin among the earlier results. */
json_t *compare_results(const json_t *before, const json_t *after);

#endif
