/* The plain text that every kind of report is built from. Whatever a user or a program supplied
 * comes out with its control characters spelt out; a format then adds its own escaping. */
#ifndef QUIETUS_HARNESS_REPORT_WORDS_H
#define QUIETUS_HARNESS_REPORT_WORDS_H

#include "judge/outcome.h"
#include "report/statistics.h"

/* Exactly one line. */
PRINTF_LIKE(3, 4) void add_line(buffer *out, const char *indent, const char *format, ...);
/* For XML and HTML, as text or inside double quotes. Lines stay lines. */
void add_escaped(buffer *out, const char *text);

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
phrase verdicts_phrase(const command_result *result);

/* The cycles whose verdict was not ok, expected or not. */
tally failures_of(const command_result *result);
/* PASS, FAIL, NOT RUN or INCOMPLETE. */
const char *outcome_word(const command_result *result);
/* "failures found", and the like. */
const char *status_words(const run_results *results);
/* The command's name, and what of it was not watched. */
char *headline_of(const command_result *result);
/* The lines under that: verdicts, rate, times, counts. */
void write_summary(buffer *out, const command_result *result);
/* A sentence for each command that has a twin among the earlier results. */
char **compare_results(const run_results *before, const run_results *after);

#endif
