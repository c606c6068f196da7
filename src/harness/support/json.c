#include "support/json.h"

#include "support/text.h"

#include <stdlib.h>
#include <string.h>

json_t *field(const json_t *object, const char *key) { return json_object_get(object, key); }

const char *as_text(const json_t *value) {
  const char *text = json_string_value(value);
  return text ? text : "";
}

const char *text_field(const json_t *object, const char *key) {
  return as_text(field(object, key));
}

int64_t number_field(const json_t *object, const char *key) {
  return json_integer_value(field(object, key));
}

bool flag_field(const json_t *object, const char *key) {
  const json_t *value = field(object, key);
  return json_is_true(value);
}

bool field_is(const json_t *object, const char *key, const char *text) {
  return strcmp(text_field(object, key), text) == 0;
}

size_t size_of_field(const json_t *object, const char *key) {
  return json_array_size(field(object, key));
}

json_t *array_field(json_t *object, const char *key) {
  if (!json_is_array(field(object, key)))
    json_object_set_new(object, key, json_array());
  return field(object, key);
}

json_t *object_field(json_t *object, const char *key) {
  if (!json_is_object(field(object, key)))
    json_object_set_new(object, key, json_object());
  return field(object, key);
}

json_t *text_value(const char *text) {
  json_t *value = json_string(text);
  if (value)
    return value;
  char *shown = printable(text, strlen(text), true);
  value = json_string(shown);
  free(shown);
  return value;
}

void set_text(json_t *object, const char *key, const char *text) {
  json_object_set_new(object, key, text_value(text));
}

PRINTF_LIKE(1, 0) static json_t *formatted_value(const char *format, va_list arguments) {
  buffer text = {0};
  buffer_format_list(&text, format, arguments);
  json_t *value = text_value(text.bytes);
  buffer_free(&text);
  return value;
}

void set_formatted(json_t *object, const char *key, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  json_object_set_new(object, key, formatted_value(format, arguments));
  va_end(arguments);
}

void append_formatted(json_t *array, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  json_array_append_new(array, formatted_value(format, arguments));
  va_end(arguments);
}

void set_number(json_t *object, const char *key, int64_t number) {
  json_object_set_new(object, key, json_integer(number));
}

void add_number(json_t *object, const char *key, int64_t number) {
  json_t *value = field(object, key);
  if (json_is_integer(value))
    json_integer_set(value, (int64_t)((uint64_t)json_integer_value(value) + (uint64_t)number));
  else
    set_number(object, key, number);
}

void set_flag(json_t *object, const char *key, bool flag) {
  json_object_set_new(object, key, json_boolean(flag));
}

bool has_text(const json_t *array, const char *text) {
  FOR_EACH (item, array)
    if (strcmp(as_text(item), text) == 0)
      return true;
  return false;
}

typedef struct sort_entry {
  json_t *value;
  size_t place;
  bool (*goes_before)(const json_t *left, const json_t *right);
} sort_entry;

static int compare_entries(const void *left_entry, const void *right_entry) {
  const sort_entry *left = left_entry, *right = right_entry;
  if (left->goes_before(left->value, right->value))
    return -1;
  if (left->goes_before(right->value, left->value))
    return 1;
  return left->place < right->place ? -1 : 1;
}

void sort_array(json_t *array, bool (*goes_before)(const json_t *left, const json_t *right)) {
  size_t count = json_array_size(array);
  sort_entry *entries = allocate(count * sizeof *entries);
  for (size_t i = 0; i < count; i++)
    entries[i] = (sort_entry){json_incref(json_array_get(array, i)), i, goes_before};
  qsort(entries, count, sizeof *entries, compare_entries);
  for (size_t i = 0; i < count; i++)
    json_array_set_new(array, i, entries[i].value);
  free(entries);
}
