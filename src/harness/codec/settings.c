#include "codec/settings.h"

#include "codec/values.h"
#include "options/settings.h"
#include "support/text.h"

#include <inttypes.h>
#include <string.h>

static const schema_field command_field = LIST_FIELD("command", command_settings, string, command);

json_t *encode_settings(const command_settings *settings) {
  json_t *object =
      json_pack("{so}", command_field.key, encode_field(&command_field, settings, NULL));
  for (const setting *which = all_settings; which < all_settings + setting_count; which++) {
    json_t *value = which->places & IN_SUITE ? encode_field(&which->member, settings, NULL) : NULL;
    /* A bare number would be read as seconds. */
    if (value && which->kind == DURATION)
      json_object_set_new(object, which->member.key,
                          json_sprintf("%.0fms", json_number_value(value)));
    else if (value)
      json_object_set(object, which->member.key, value);
    json_decref(value);
  }
  return object;
}

static char *unknown_key(const char *key) {
  char *dashed = replace_all(key, "_", "-");
  const setting *alike = NULL;
  for (const setting *which = all_settings; which < all_settings + setting_count; which++)
    if (same_letters(dashed, which->member.key))
      alike = which;
  free(dashed);
  return !alike ? format_text("unknown key \"%s\"", key)
         : alike->places & IN_SUITE
             ? format_text("unknown key \"%s\"; write \"%s\"", key, alike->member.key)
             : format_text("\"%s\" is for the whole run; give it on the command line", key);
}

static char *decode_words(const json_t *words, command_settings *settings) {
  free_field(&command_field, settings);
  for (size_t i = 0; json_is_string(json_array_get(words, i)); i++)
    append_text(&settings->command, json_string_value(json_array_get(words, i)));
  return settings->command && length_of(settings->command) == json_array_size(words)
             ? NULL
             : copy_text("\"command\" needs a list of words, such as [\"./tool\", \"-v\"]");
}

static char *decode_one(const setting *which, const json_t *value, const char *base,
                        command_settings *settings) {
  if (which->kind == FLAG && json_is_boolean(value)) {
    set_flag(settings, which, json_is_true(value));
    return NULL;
  }
  if (which->kind == FLAG)
    return copy_text("needs true or false");
  if (!json_is_string(value) && !json_is_number(value))
    return copy_text(may_repeat(which) ? "needs a value or a list of them"
                                       : "needs a single value");
  char *text = json_is_string(value) ? copy_text(json_string_value(value))
                                     : format_text("%.17g", json_number_value(value));
  char *complaint = apply_setting(settings, which, text, base);
  free(text);
  return complaint;
}

static char *decode_option(const setting *which, const json_t *value, const char *base,
                           command_settings *settings) {
  bool is_list = may_repeat(which) && json_is_array(value);
  char *problem = is_list ? NULL : decode_one(which, value, base, settings);
  for (size_t i = 0; is_list && !problem && i < json_array_size(value); i++)
    problem = decode_one(which, json_array_get(value, i), base, settings);
  char *complaint = problem ? format_text("\"%s\" %s", which->member.key, problem) : NULL;
  free(problem);
  return complaint;
}

char *decode_settings(json_t *json, const char *base, command_settings *settings) {
  if (!json_is_object(json))
    return copy_text("it needs to be an object");
  const char *key;
  json_t *value;
  json_object_foreach (json, key, value) {
    const setting *which = find_setting(key, IN_SUITE);
    char *complaint = strcmp(key, command_field.key) == 0 ? decode_words(value, settings)
                      : which ? decode_option(which, value, base, settings)
                              : unknown_key(key);
    if (complaint)
      return complaint;
  }
  return NULL;
}
