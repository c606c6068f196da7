#include "options/settings.h"

#include "support/files.h"
#include "support/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define ANY_CYCLE (IN_STRESS | IN_AUDIT | IN_SUITE)
#define STRESSED (IN_STRESS | IN_SUITE)
#define REPEATED (IN_STRESS | IN_REPLAY)
#define SAVING (REPEATED | IN_RUN)
#define ANY_STACKS (SAVING | IN_AUDIT | IN_STACKS | IN_REPORT)

static const double longest_duration_ms = 30.0 * 24 * 3600 * 1000;

ENUM_SCHEMA(report_format, "text", "junit", "markdown", "html", "json");

const setting all_settings[] = {
    {OPTIONAL_FIELD("cycles", command_settings, int64_t, cycles), 'n', REPEATED | IN_SUITE, COUNT,
     "N", 1000000000, "how many times to run it (100; a replay, once)"},
    {OPTIONAL_FIELD("jobs", command_settings, int64_t, jobs), 'j', REPEATED, COUNT, "N", 256,
     "cycles at a time (twice the processors; under Wine, four more)"},
    {OPTIONAL_FIELD("timeout", command_settings, int64_t, timeout_ms), 0,
     ANY_CYCLE | IN_REPLAY | IN_RUN, DURATION, "TIME", 0,
     "the limit for one run, such as 500ms, 5s or 2m"},
    {OPTIONAL_FIELD("time-limit", command_settings, int64_t, time_limit_ms), 0, REPEATED, DURATION,
     "TIME", 0, "the limit for all cycles together"},
    {OPTIONAL_FIELD("stop-at-first", command_settings, bool, stop_at_first), 0, REPEATED, FLAG,
     NULL, 0, "stop at the first failure"},
    {OPTIONAL_FIELD("amplify", command_settings, bool, amplify), 0, STRESSED, FLAG, NULL, 0,
     "delay threads so that a rare hang is common"},
    {OPTIONAL_FIELD("seed", command_settings, maybe_number, seed), 0, STRESSED, NUMBER, "N",
     4294967295, "the first cycle's schedule of delays"},
    {OPTIONAL_FIELD("suite", command_settings, string, suite), 0, IN_STRESS, PATH, "FILE", 0,
     "run the commands in this JSON file"},
    {OPTIONAL_LIST("expect-code", command_settings, int64_t, expect_codes), 0, ANY_CYCLE, EXIT_CODE,
     "N", 0, "a right exit code (0)"},
    {OPTIONAL_FIELD("expect-signal", command_settings, int64_t, expect_signal), 0, ANY_CYCLE, COUNT,
     "N", 64, "the signal that it should die of"},
    {OPTIONAL_FIELD("expect-stdout", command_settings, string, expect_stdout), 0, ANY_CYCLE, TEXT,
     "TEXT", 0, "all of stdout"},
    {OPTIONAL_FIELD("expect-stdout-file", command_settings, string, expect_stdout_file), 0,
     ANY_CYCLE, PATH, "FILE", 0, "all of stdout, from a file"},
    {OPTIONAL_LIST("stdout-has", command_settings, string, stdout_has), 0, ANY_CYCLE, TEXT, "TEXT",
     0, "text that stdout must contain"},
    {OPTIONAL_LIST("stderr-has", command_settings, string, stderr_has), 0, ANY_CYCLE, TEXT, "TEXT",
     0, "text that stderr must contain"},
    {OPTIONAL_LIST("stderr-lacks", command_settings, string, stderr_lacks), 0, ANY_CYCLE, TEXT,
     "TEXT", 0, "text that stderr must not contain"},
    {OPTIONAL_LIST("expect-file", command_settings, string, expect_files), 0, ANY_CYCLE, FILE_PAIR,
     "NAME=FILE", 0, "NAME in the scratch directory must equal FILE"},
    {OPTIONAL_LIST("expect-absent", command_settings, string, expect_absent), 0, ANY_CYCLE, TEXT,
     "NAME", 0, "NAME must not be left in the scratch directory"},
    {OPTIONAL_LIST("expect-verdict", command_settings, verdict_kind, expect_verdicts), 0, STRESSED,
     CHOICE, "WORD", 0, "a verdict that passes (ok)"},
    {OPTIONAL_LIST("count", command_settings, string, counts), 0, STRESSED, ASSIGNMENT,
     "LABEL=TEXT", 0, "count the cycles whose stderr contains TEXT"},
    {OPTIONAL_LIST("allow-process", command_settings, string, allowed_processes), 0, ANY_CYCLE,
     TEXT, "NAME", 0, "a daemon that may outlive a cycle"},
    {OPTIONAL_LIST("allow-unwatched", command_settings, string, allowed_unwatched), 0, ANY_CYCLE,
     TEXT, "NAME", 0, "a program or library that the probe need not see into"},
    {OPTIONAL_FIELD("directory", command_settings, string, directory), 'C', ANY_CYCLE, PATH, "DIR",
     0, "the working directory, or {scratch}"},
    {OPTIONAL_LIST("env", command_settings, string, variables), 'e', ANY_CYCLE, ASSIGNMENT,
     "NAME=VALUE", 0, "set a variable for the command"},
    {OPTIONAL_FIELD("input", command_settings, string, input), 0, ANY_CYCLE, PATH, "FILE", 0,
     "its standard input (empty)"},
    {OPTIONAL_LIST("library-path", command_settings, string, library_path), 0, ANY_CYCLE | IN_RUN,
     FOLDER, "DIR", 0, "where to find its DLLs or shared libraries, or one of them"},
    {OPTIONAL_FIELD("ucrt", command_settings, string, ucrt), 0, ANY_CYCLE | IN_RUN, PATH, "FILE", 0,
     "under Wine, use this ucrtbase.dll from Microsoft"},
    {OPTIONAL_FIELD("bare", command_settings, bool, bare), 0, STRESSED, FLAG, NULL, 0,
     "attach nothing: no crash stacks and no early verdicts"},
    {OPTIONAL_FIELD("name", command_settings, string, name), 0, ANY_CYCLE, TEXT, "TEXT", 0,
     "what reports call the command"},
    {OPTIONAL_FIELD("row", command_settings, string, row), 0, STRESSED, TEXT, "TEXT", 0,
     "its row in a report's matrix"},
    {OPTIONAL_FIELD("column", command_settings, string, column), 0, STRESSED, TEXT, "TEXT", 0,
     "its column there"},
    {OPTIONAL_LIST("suppress", command_settings, string, suppress), 0, IN_AUDIT, PATH, "FILE", 0,
     "findings that have been reviewed"},
    {OPTIONAL_FIELD("keep-going", command_settings, bool, keep_going), 0, IN_RUN, FLAG, NULL, 0,
     "end a stuck Windows process with the code that it asked for"},
    {OPTIONAL_FIELD("json", command_settings, string, json), 0, SAVING | IN_AUDIT | IN_STACKS, PATH,
     "FILE", 0, "write the results here too"},
    {OPTIONAL_FIELD("failures", command_settings, string, failures), 0, SAVING, PATH, "DIR", 0,
     "where to save failures (quietus-failures)"},
    {OPTIONAL_LIST("keep-env", command_settings, string, kept_variables), 0, SAVING, TEXT, "NAME",
     0, "a variable to save with each failure"},
    {OPTIONAL_FIELD("dump", command_settings, bool, dump), 0, SAVING, FLAG, NULL, 0,
     "save a memory dump with each failure"},
    {OPTIONAL_LIST("symbols", command_settings, string, symbols), 0, ANY_STACKS, PATH, "DIR", 0,
     "where else to look for programs and symbols"},
    {OPTIONAL_FIELD("format", command_settings, report_format, format), 0, IN_REPORT, CHOICE,
     "WORD", 0, "what to write (text)"},
    {OPTIONAL_FIELD("output", command_settings, string, output), 'o', IN_REPORT, PATH, "FILE", 0,
     "where to write it (stdout)"},
    {OPTIONAL_LIST("before", command_settings, string, before), 0, IN_REPORT, PATH, "FILE", 0,
     "results from before a fix, to compare with"},
    {OPTIONAL_FIELD("quiet", command_settings, bool, quiet), 'q', REPEATED | IN_AUDIT, FLAG, NULL,
     0, "show no progress"},
};
const size_t setting_count = COUNT_OF(all_settings);
_Static_assert(COUNT_OF(all_settings) <= 64, "each has a bit in `given`");

const setting *find_setting(const char *name, unsigned place) {
  for (size_t i = 0; i < setting_count; i++)
    if ((all_settings[i].places & place) && strcmp(all_settings[i].member.key, name) == 0)
      return &all_settings[i];
  return NULL;
}

bool may_repeat(const setting *which) { return which->member.shape == SHAPE_LIST; }

char *list_choices(const setting *which) {
  buffer words = {0};
  for (size_t i = 0; i < which->member.type->count; i++)
    buffer_format(&words, "%s%s", i ? " " : "", which->member.type->names[i]);
  return buffer_take(&words);
}

int64_t duration_ms(const char *text) {
  static const struct {
    const char *unit;
    double ms;
  } units[] = {{"", 1000}, {"ms", 1}, {"s", 1000}, {"m", 60000}, {"h", 3600000}};
  char *rest;
  double amount = strtod(text, &rest);
  rest += strspn(rest, " ");
  for (size_t i = 0; i < COUNT_OF(units); i++)
    if (same_letters(rest, units[i].unit) && amount * units[i].ms >= 1 &&
        amount * units[i].ms <= longest_duration_ms)
      return (int64_t)(amount * units[i].ms);
  return 0;
}

static uint64_t bit_of(const setting *which) { return (uint64_t)1 << (which - all_settings); }

static void *place_for(command_settings *settings, const setting *which) {
  settings->given |= bit_of(which);
  return add_value(&which->member, settings);
}

void set_flag(command_settings *settings, const setting *which, bool value) {
  *(bool *)place_for(settings, which) = value;
}

static char *apply_integer(command_settings *settings, const setting *which, const char *text) {
  int64_t least = which->kind == EXIT_CODE ? INT32_MIN : which->kind == COUNT;
  int64_t most = which->kind == EXIT_CODE ? UINT32_MAX : which->most;
  char *rest;
  errno = 0;
  int64_t number = strtoll(text, &rest, starts_with_letters(text, "0x") ? 16 : 10);
  if (!*text || *rest || errno || number < least || number > most)
    return format_text("a whole number from %" PRId64 " to %" PRId64, least, most);
  if (which->kind == NUMBER)
    *(maybe_number *)place_for(settings, which) = (maybe_number){true, number};
  else
    *(int64_t *)place_for(settings, which) = number;
  return NULL;
}

static char *apply_duration(command_settings *settings, const setting *which, const char *text) {
  if (!duration_ms(text))
    return copy_text("a time from 1ms to 720h, such as 500ms, 5s or 2m");
  *(int64_t *)place_for(settings, which) = duration_ms(text);
  return NULL;
}

static char *apply_choice(command_settings *settings, const setting *which, const char *text) {
  int chosen = find_name(which->member.type, text);
  if (chosen >= 0) {
    *(int *)place_for(settings, which) = chosen;
    return NULL;
  }
  char *choices = list_choices(which), *need = format_text("one of: %s", choices);
  free(choices);
  return need;
}

static char *resolve_path(const char *path, const char *base, bool wants_directory) {
  char *whole = starts_with(path, "{scratch}") ? copy_text(path) : absolute_path(path, base);
  if (!wants_directory || !is_file(whole))
    return whole;
  char *directory = directory_of(whole);
  free(whole);
  return directory;
}

static char *apply_text(command_settings *settings, const setting *which, const char *text,
                        const char *base) {
  const char *equals = strchr(text, '=');
  bool is_path = which->kind == PATH || which->kind == FOLDER;
  if ((which->kind == ASSIGNMENT || which->kind == FILE_PAIR) && (!equals || equals == text))
    return copy_text(which->placeholder);
  if (is_path && !*text)
    return copy_text("a path");
  const char *path = is_path ? text : which->kind == FILE_PAIR ? equals + 1 : NULL;
  char *resolved = path ? resolve_path(path, base, which->kind == FOLDER) : NULL;
  char *value = path ? format_text("%.*s%s", (int)(path - text), text, resolved) : copy_text(text);
  free(resolved);
  if (!is_utf8(value)) {
    free(value);
    return copy_text("UTF-8 text");
  }
  *(char **)place_for(settings, which) = value;
  return NULL;
}

char *apply_setting(command_settings *settings, const setting *which, const char *text,
                    const char *base) {
  value_kind kind = which->kind;
  char *need = kind == COUNT || kind == NUMBER || kind == EXIT_CODE
                   ? apply_integer(settings, which, text)
               : kind == DURATION ? apply_duration(settings, which, text)
               : kind == CHOICE   ? apply_choice(settings, which, text)
                                  : apply_text(settings, which, text, base);
  char *complaint = need ? format_text("needs %s, not '%s'", need, text) : NULL;
  free(need);
  return complaint;
}

void overlay_settings(command_settings *to, const command_settings *from) {
  for (const setting *which = all_settings; which < all_settings + setting_count; which++)
    if (from->given & bit_of(which)) {
      free_field(&which->member, to);
      copy_field(&which->member, to, from);
    }
  to->given |= from->given;
  if (from->command) {
    free_texts(to->command);
    to->command = COPY_LIST(string, from->command);
  }
}

void free_settings(command_settings *settings) {
  for (const setting *which = all_settings; which < all_settings + setting_count; which++)
    free_field(&which->member, settings);
  free_texts(settings->command);
  free(settings->suite_directory);
  free(settings->replayed_program);
  arrfree(settings->replayed_targets);
  *settings = (command_settings){0};
}
