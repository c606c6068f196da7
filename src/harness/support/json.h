/* Short forms for Jansson. A field that is missing or of another type reads as empty or zero, so
 * no stored file can make a reader crash. */
#ifndef QUIETUS_HARNESS_JSON_H
#define QUIETUS_HARNESS_JSON_H

#include "support/memory.h"

#include <jansson.h>

/* Declares `item` and runs the statement for each element of the array, which may be NULL. */
#define FOR_EACH(item, array)                                                                      \
  for (json_cursor item##_at = {(array), 0, true}; item##_at.open; item##_at.open = false)         \
    for (json_t * item; (item = json_array_get(item##_at.items, item##_at.index)) != NULL;         \
         item##_at.index++)

typedef struct json_cursor {
  const json_t *items;
  size_t index;
  bool open;
} json_cursor;

json_t *field(const json_t *object, const char *key);
const char *as_text(const json_t *value);
const char *text_field(const json_t *object, const char *key);
int64_t number_field(const json_t *object, const char *key);
bool flag_field(const json_t *object, const char *key);
bool field_is(const json_t *object, const char *key, const char *text);
size_t size_of_field(const json_t *object, const char *key);
/* The array or object at the key, made now if there is none. */
json_t *array_field(json_t *object, const char *key);
json_t *object_field(json_t *object, const char *key);

/* Text that is not UTF-8 is stored with its stray bytes spelt out. */
json_t *text_value(const char *text);
void set_text(json_t *object, const char *key, const char *text);
PRINTF_LIKE(3, 4) void set_formatted(json_t *object, const char *key, const char *format, ...);
void set_number(json_t *object, const char *key, int64_t number);
void add_number(json_t *object, const char *key, int64_t number);
void set_flag(json_t *object, const char *key, bool flag);
PRINTF_LIKE(2, 3) void append_formatted(json_t *array, const char *format, ...);
bool has_text(const json_t *array, const char *text);
/* Stable. */
void sort_array(json_t *array, bool (*goes_before)(const json_t *left, const json_t *right));

#endif
