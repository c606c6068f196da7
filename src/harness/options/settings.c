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
#define VERDICTS "ok hang exit_hang crash wrong_code wrong_output leaked_process"

static const double longest_duration_ms = 30.0 * 24 * 3600 * 1000;

const setting all_settings[] = {
    {"cycles", 'n', REPEATED | IN_SUITE, COUNT, false, "N", 1000000000,
     "how many times to run it (100)"},
    {"jobs", 'j', REPEATED, COUNT, false, "N", 256,
     "cycles at a time (twice the processors; under Wine, four more)"},
    {"timeout", 0, ANY_CYCLE | IN_REPLAY | IN_RUN, DURATION, false, "TIME", 0,
     "the limit for one run, such as 500ms, 5s or 2m"},
    {"time-limit", 0, REPEATED, DURATION, false, "TIME", 0, "the limit for all cycles together"},
    {"stop-at-first", 0, REPEATED, FLAG, false, NULL, 0, "stop at the first failure"},
    {"amplify", 0, STRESSED, FLAG, false, NULL, 0, "delay threads so that a rare hang is common"},
    {"seed", 0, STRESSED, NUMBER, false, "N", 4294967295, "the first cycle's schedule of delays"},
    {"suite", 0, IN_STRESS, PATH, false, "FILE", 0, "run the commands in this JSON file"},
    {"expect-code", 0, ANY_CYCLE, EXIT_CODE, true, "N", 0, "a right exit code (0)"},
    {"expect-signal", 0, ANY_CYCLE, COUNT, false, "N", 64, "the signal that it should die of"},
    {"expect-stdout", 0, ANY_CYCLE, TEXT, false, "TEXT", 0, "all of stdout"},
    {"expect-stdout-file", 0, ANY_CYCLE, PATH, false, "FILE", 0, "all of stdout, from a file"},
    {"stdout-has", 0, ANY_CYCLE, TEXT, true, "TEXT", 0, "text that stdout must contain"},
    {"stderr-has", 0, ANY_CYCLE, TEXT, true, "TEXT", 0, "text that stderr must contain"},
    {"stderr-lacks", 0, ANY_CYCLE, TEXT, true, "TEXT", 0, "text that stderr must not contain"},
    {"expect-file", 0, ANY_CYCLE, FILE_PAIR, true, "NAME=FILE", 0,
     "NAME in the scratch directory must equal FILE"},
    {"expect-absent", 0, ANY_CYCLE, TEXT, true, "NAME", 0,
     "NAME must not be left in the scratch directory"},
    {"expect-verdict", 0, STRESSED, CHOICE, true, VERDICTS, 0, "a verdict that passes (ok)"},
    {"count", 0, STRESSED, ASSIGNMENT, true, "LABEL=TEXT", 0,
     "count the cycles whose stderr contains TEXT"},
    {"allow-process", 0, ANY_CYCLE, TEXT, true, "NAME", 0, "a daemon that may outlive a cycle"},
    {"directory", 'C', ANY_CYCLE, PATH, false, "DIR", 0, "the working directory, or {scratch}"},
    {"env", 'e', ANY_CYCLE, ASSIGNMENT, true, "NAME=VALUE", 0, "set a variable for the command"},
    {"input", 0, ANY_CYCLE, PATH, false, "FILE", 0, "its standard input (empty)"},
    {"library-path", 0, ANY_CYCLE | IN_RUN, FOLDER, true, "DIR", 0,
     "where to find its DLLs or shared libraries, or one of them"},
    {"ucrt", 0, ANY_CYCLE | IN_RUN, PATH, false, "FILE", 0,
     "under Wine, use this ucrtbase.dll from Microsoft"},
    {"bare", 0, STRESSED, FLAG, false, NULL, 0,
     "attach nothing: no crash stacks and no early verdicts"},
    {"name", 0, ANY_CYCLE, TEXT, false, "TEXT", 0, "what reports call the command"},
    {"row", 0, STRESSED, TEXT, false, "TEXT", 0, "its row in a report's matrix"},
    {"column", 0, STRESSED, TEXT, false, "TEXT", 0, "its column there"},
    {"suppress", 0, IN_AUDIT, PATH, true, "FILE", 0, "findings that have been reviewed"},
    {"keep-going", 0, IN_RUN, FLAG, false, NULL, 0,
     "end a stuck Windows process with the code that it asked for"},
    {"json", 0, SAVING | IN_AUDIT | IN_STACKS, PATH, false, "FILE", 0,
     "write the results here too"},
    {"failures", 0, SAVING, PATH, false, "DIR", 0, "where to save failures (quietus-failures)"},
    {"keep-env", 0, SAVING, TEXT, true, "NAME", 0, "a variable to save with each failure"},
    {"dump", 0, SAVING, FLAG, false, NULL, 0, "save a memory dump with each failure"},
    {"symbols", 0, ANY_STACKS, PATH, true, "DIR", 0, "where else to look for programs and symbols"},
    {"format", 0, IN_REPORT, CHOICE, false, "text junit markdown html json", 0,
     "what to write (text)"},
    {"output", 'o', IN_REPORT, PATH, false, "FILE", 0, "where to write it (stdout)"},
    {"before", 0, IN_REPORT, PATH, true, "FILE", 0, "results from before a fix, to compare with"},
    {"quiet", 'q', REPEATED | IN_AUDIT, FLAG, false, NULL, 0, "show no progress"},
};
const size_t setting_count = COUNT_OF(all_settings);

const setting *find_setting(const char *name, unsigned place) {
  for (size_t i = 0; i < setting_count; i++)
    if ((all_settings[i].places & place) && strcmp(all_settings[i].name, name) == 0)
      return &all_settings[i];
  return NULL;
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

static json_t *read_integer(const setting *which, const char *text, char **complaint) {
  int64_t least = which->kind == EXIT_CODE ? INT32_MIN : which->kind == COUNT;
  int64_t most = which->kind == EXIT_CODE ? UINT32_MAX : which->most;
  char *rest;
  errno = 0;
  int64_t number = strtoll(text, &rest, starts_with_letters(text, "0x") ? 16 : 10);
  if (*text && !*rest && !errno && number >= least && number <= most)
    return json_integer(number);
  *complaint = format_text("needs a whole number from %" PRId64 " to %" PRId64, least, most);
  return NULL;
}

static json_t *read_path(const char *prefix, int prefix_size, const char *path, const char *base) {
  char *whole = starts_with(path, "{scratch}") ? copy_text(path) : absolute_path(path, base);
  char *joined = format_text("%.*s%s", prefix_size, prefix, whole);
  json_t *value = json_string(joined);
  free(joined);
  free(whole);
  return value;
}

static json_t *read_folder(const char *path, const char *base) {
  json_t *value = read_path("", 0, path, base);
  if (value && is_file(as_text(value))) {
    char *directory = directory_of(as_text(value));
    json_string_set(value, directory);
    free(directory);
  }
  return value;
}

static json_t *read_value(const setting *which, const char *text, const char *base,
                          char **complaint) {
  const char *equals = strchr(text, '=');
  switch (which->kind) {
  case COUNT:
  case NUMBER:
  case EXIT_CODE:
    return read_integer(which, text, complaint);
  case DURATION:
    if (!duration_ms(text))
      *complaint = copy_text("needs a time from 1ms to 720h, such as 500ms, 5s or 2m");
    break;
  case CHOICE:
    if (!is_listed(text, which->placeholder))
      *complaint = format_text("needs one of: %s", which->placeholder);
    break;
  case ASSIGNMENT:
  case FILE_PAIR:
    if (!equals || equals == text)
      *complaint = format_text("needs %s", which->placeholder);
    else if (which->kind == FILE_PAIR)
      return read_path(text, (int)(equals + 1 - text), equals + 1, base);
    break;
  case PATH:
  case FOLDER:
    if (*text)
      return which->kind == PATH ? read_path("", 0, text, base) : read_folder(text, base);
    *complaint = copy_text("needs a path");
    break;
  default:
    break;
  }
  return *complaint ? NULL : json_string(text);
}

static char *apply_one(json_t *settings, const setting *which, const json_t *value,
                       const char *base) {
  if (which->kind == FLAG) {
    set_flag(settings, which->name, json_is_true(value));
    return json_is_boolean(value) ? NULL : copy_text("needs true or false");
  }
  if (!json_is_string(value) && !json_is_number(value))
    return copy_text(which->repeats ? "needs a value or a list of them" : "needs a single value");
  char *text = json_is_string(value) ? copy_text(as_text(value))
                                     : format_text("%.17g", json_number_value(value));
  char *complaint = NULL;
  json_t *stored = read_value(which, text, base, &complaint);
  char *whole =
      stored ? NULL : format_text("%s, not '%s'", complaint ? complaint : "needs UTF-8 text", text);
  if (stored && which->repeats)
    json_array_append_new(array_field(settings, which->name), stored);
  else if (stored)
    json_object_set_new(settings, which->name, stored);
  free(complaint);
  free(text);
  return whole;
}

char *apply_setting(json_t *settings, const setting *which, const json_t *value, const char *base) {
  if (!which->repeats || !json_is_array(value))
    return apply_one(settings, which, value, base);
  char *complaint = NULL;
  FOR_EACH (item, value)
    if (!complaint)
      complaint = apply_one(settings, which, item, base);
  return complaint;
}
