#include "codec/suite.h"

#include "codec/settings.h"
#include "options/settings.h"
#include "support/quoting.h"
#include "support/text.h"

static char *check_top_level(json_t *suite) {
  const char *key;
  json_t *value, *format = json_object_get(suite, "format");
  json_object_foreach (suite, key, value)
    if (!is_listed(key, "format defaults commands"))
      return format_text(
          "unknown key \"%s\"; a suite has \"format\", \"defaults\" and \"commands\"", key);
  if (format && json_number_value(format) != (double)STORED_FORMAT)
    return copy_text("its \"format\" is not the number 1, the only one that this release reads");
  return json_array_size(json_object_get(suite, "commands"))
             ? NULL
             : copy_text("it needs to be an object with a list of \"commands\" that is not empty");
}

static char *claim_name(const command_settings *settings, text_map **names) {
  char *name = settings->name ? copy_text(settings->name) : shell_command_line(settings->command);
  char *complaint =
      look_up_text(*names, name) == NOT_FOUND
          ? NULL
          : format_text("an earlier command is also called \"%s\"; give each a \"name\"", name);
  map_text(names, name, 0);
  free(name);
  return complaint;
}

static char *decode_command(json_t *json, const command_settings *defaults, const char *base,
                            command_settings *settings) {
  command_settings own = {0};
  char *complaint = decode_settings(json, base, &own);
  overlay_settings(settings, defaults);
  overlay_settings(settings, &own);
  free_settings(&own);
  settings->suite_directory = copy_text(base);
  if (!settings->directory)
    settings->directory = copy_text(base);
  return complaint || settings->command ? complaint : copy_text("it has no \"command\"");
}

/* Says where the complaint belongs. */
static char *place(char *complaint, const char *where, size_t number) {
  char *whole = !complaint ? NULL
                : number   ? format_text("%s %zu: %s", where, number, complaint)
                           : format_text("%s: %s", where, complaint);
  free(complaint);
  return whole;
}

char *decode_suite(const char *text, const char *base, command_settings **commands) {
  json_error_t error;
  json_t *suite = json_loads(text, JSON_REJECT_DUPLICATES, &error);
  if (!suite)
    return format_text("line %d, column %d: %s", error.line, error.column, error.text);
  json_t *given_defaults = json_object_get(suite, "defaults");
  json_t *given = json_object_get(suite, "commands");
  command_settings defaults = {0};
  text_map *names = NULL;
  char *complaint = check_top_level(suite);
  if (!complaint && given_defaults)
    complaint = place(decode_settings(given_defaults, base, &defaults), "\"defaults\"", 0);
  for (size_t i = 0; !complaint && i < json_array_size(given); i++) {
    command_settings settings = {0};
    complaint = decode_command(json_array_get(given, i), &defaults, base, &settings);
    complaint = place(complaint ? complaint : claim_name(&settings, &names), "command", i + 1);
    APPEND(*commands, settings);
  }
  free_text_map(names);
  free_settings(&defaults);
  json_decref(suite);
  return complaint;
}
