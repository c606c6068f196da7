/* Every option's value. The command line, a suite and a saved failure all come down to this.
 * options/settings.c has the table that describes the members. Paths are absolute. */
#ifndef QUIETUS_HARNESS_RECORDS_SETTINGS_H
#define QUIETUS_HARNESS_RECORDS_SETTINGS_H

#include "records/results.h"

typedef enum report_format {
  FORMAT_TEXT,
  FORMAT_JUNIT,
  FORMAT_MARKDOWN,
  FORMAT_HTML,
  FORMAT_JSON
} report_format;

typedef struct command_settings {
  uint64_t given; /* a bit for each option in the table that was set */
  char **command; /* the words that are not options */
  bool wants_help;

  /* For one command. */
  int64_t cycles, timeout_ms, expect_signal, *expect_codes;
  maybe_number seed;
  bool amplify, bare;
  char *expect_stdout, *expect_stdout_file;
  char **stdout_has, **stderr_has, **stderr_lacks;
  char **expect_files; /* NAME=PATH */
  char **expect_absent;
  verdict_kind *expect_verdicts;
  char **counts; /* LABEL=TEXT */
  char **allowed_processes, **allowed_unwatched;
  char *directory, *input, *ucrt;
  char **variables; /* NAME=VALUE */
  char **library_path;
  char *name, *row, *column;

  /* For the whole run. */
  int64_t jobs, time_limit_ms;
  bool stop_at_first, keep_going, dump, quiet;
  char *suite, *json, *failures, *output;
  char **suppress, **kept_variables, **symbols, **before;
  report_format format;

  /* Where it came from. */
  char *suite_directory;
  char *replayed_program;
  int64_t replayed_cycle; /* 0 unless it is a replay */
  probe_target *replayed_targets;
} command_settings;

#endif
