#include "options/suite.h"

#include "options/settings.h"
#include "support/files.h"
#include "support/quoting.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_SUITE = 16 << 20, SUITE_FORMAT = 1 };

static char *unknown_key(const char *key) {
  for (size_t i = 0; i < setting_count; i++) {
    char *dashed = replace_all(key, "_", "-");
    bool alike = same_letters(dashed, all_settings[i].name);
    free(dashed);
    if (alike && (all_settings[i].places & IN_SUITE))
      return format_text("unknown key \"%s\"; write \"%s\"", key, all_settings[i].name);
    if (alike)
      return format_text("\"%s\" is for the whole run; give it on the command line", key);
  }
  return format_text("unknown key \"%s\"", key);
}

static char *read_words(json_t *settings, json_t *words) {
  bool all_text = json_array_size(words) != 0;
  FOR_EACH (word, words)
    all_text = all_text && json_is_string(word);
  json_object_set(settings, "command", words);
  return all_text ? NULL
                  : copy_text("\"command\" needs a list of words, such as [\"./tool\", \"-v\"]");
}

static char *read_settings(json_t *settings, json_t *given, const char *base) {
  if (!json_is_object(given))
    return copy_text("it needs to be an object");
  const char *key;
  json_t *value;
  json_object_foreach (given, key, value) {
    const setting *which = find_setting(key, IN_SUITE);
    char *complaint = strcmp(key, "command") == 0 ? read_words(settings, value)
                      : which                     ? apply_setting(settings, which, value, base)
                                                  : unknown_key(key);
    if (!complaint)
      continue;
    char *whole = which ? format_text("\"%s\" %s", key, complaint) : copy_text(complaint);
    free(complaint);
    return whole;
  }
  return NULL;
}

static char *read_command(json_t *settings, json_t *given, json_t *defaults, const char *base,
                          json_t *names) {
  char *complaint = read_settings(settings, given, base);
  if (complaint)
    return complaint;
  json_object_update_missing(settings, defaults);
  if (!field(settings, "command"))
    return copy_text("it has no \"command\"");
  if (!field(settings, "directory"))
    set_text(settings, "directory", base);
  set_text(settings, "base", base);
  char *name = field(settings, "name") ? copy_text(text_field(settings, "name"))
                                       : shell_command_line(field(settings, "command"));
  if (field(names, name))
    complaint = format_text("an earlier command is also called \"%s\"; give each a \"name\"", name);
  set_flag(names, name, true);
  free(name);
  return complaint;
}

static char *check_top_level(json_t *suite) {
  const char *key;
  json_t *value;
  json_object_foreach (suite, key, value)
    if (!is_listed(key, "format defaults commands"))
      return format_text(
          "unknown key \"%s\"; a suite has \"format\", \"defaults\" and \"commands\"", key);
  if (field(suite, "format") && json_number_value(field(suite, "format")) != (double)SUITE_FORMAT)
    return copy_text("its \"format\" is not the number 1, the only one that this release reads");
  return size_of_field(suite, "commands")
             ? NULL
             : copy_text("it needs to be an object with a list of \"commands\" that is not empty");
}

/* Says where the complaint belongs. */
static char *place(char *complaint, const char *where, size_t number) {
  char *whole = !complaint ? NULL
                : number   ? format_text("%s %zu: %s", where, number, complaint)
                           : format_text("%s: %s", where, complaint);
  free(complaint);
  return whole;
}

char *parse_suite(const char *text, const char *base, json_t *overrides, json_t *commands) {
  json_error_t error;
  json_t *suite = json_loads(text, JSON_REJECT_DUPLICATES, &error);
  if (!suite)
    return format_text("line %d, column %d: %s", error.line, error.column, error.text);
  json_t *defaults = json_object(), *names = json_object();
  char *complaint = check_top_level(suite);
  if (!complaint && field(suite, "defaults"))
    complaint = place(read_settings(defaults, field(suite, "defaults"), base), "\"defaults\"", 0);
  FOR_EACH (given, field(suite, "commands")) {
    if (complaint)
      break;
    json_t *settings = json_object();
    complaint =
        place(read_command(settings, given, defaults, base, names), "command", given_at.index + 1);
    json_object_update(settings, overrides);
    json_array_append_new(commands, settings);
  }
  json_decref(names);
  json_decref(defaults);
  json_decref(suite);
  return complaint;
}

json_t *load_suite(const char *path, json_t *overrides) {
  buffer text = read_text_file(path, "suite", LARGEST_SUITE);
  char *base = directory_of(path);
  json_t *commands = json_array();
  char *complaint = parse_suite(text.bytes, base, overrides, commands);
  if (complaint)
    fatal("the suite %s is malformed: %s", path, complaint);
  free(base);
  buffer_free(&text);
  return commands;
}
