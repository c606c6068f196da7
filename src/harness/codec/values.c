#include "codec/values.h"

#include "support/text.h"

#include <inttypes.h>
#include <string.h>

static int64_t read_integer(const schema *type, const void *value) {
  return type->size == sizeof(uint32_t) ? *(const uint32_t *)value : *(const int64_t *)value;
}

static json_t *attach(buffer *attachment, const void *bytes, size_t size) {
  json_t *range = json_pack("[II]", (json_int_t)attachment->size, (json_int_t)size);
  buffer_add(attachment, bytes, size);
  return range;
}

static json_t *encode_text(const char *text, buffer *attachment) {
  json_t *json = json_string(text);
  if (json || attachment)
    return json ? json : attach(attachment, text, strlen(text));
  char *shown = printable(text, strlen(text), true);
  json = json_string(shown);
  free(shown);
  return json;
}

static json_t *encode_members(const schema *type, const void *value, buffer *attachment) {
  json_t *object = json_object();
  for (size_t i = 0; i < type->count; i++) {
    const char *key = type->form == FORM_TALLY ? type->names[i] : type->fields[i].key;
    json_t *member = type->form == FORM_TALLY ? json_integer(((const int64_t *)value)[i])
                                              : encode_field(&type->fields[i], value, attachment);
    if (member && key)
      json_object_set_nocheck(object, key, member);
    else if (member)
      json_object_update(object, member);
    json_decref(member);
  }
  return object;
}

json_t *encode_value(const schema *type, const void *value, buffer *attachment) {
  switch (type->form) {
  case FORM_FLAG:
    return json_boolean(*(const bool *)value);
  case FORM_INTEGER:
    return json_integer(read_integer(type, value));
  case FORM_MAYBE_NUMBER:
    return json_integer(((const maybe_number *)value)->value);
  case FORM_ENUM:
    return json_string(type->names[*(const int *)value]);
  case FORM_TEXT:
    return encode_text(or_empty(*(char *const *)value), attachment);
  case FORM_BYTES:
    return attach(attachment, ((const buffer *)value)->bytes, ((const buffer *)value)->size);
  default:
    return encode_members(type, value, attachment);
  }
}

static bool is_empty(const schema *type, const void *value) {
  switch (type->form) {
  case FORM_FLAG:
    return !*(const bool *)value;
  case FORM_INTEGER:
  case FORM_ENUM:
    return !read_integer(type, value);
  case FORM_MAYBE_NUMBER:
    return !((const maybe_number *)value)->is_set;
  case FORM_TEXT:
    return !*(char *const *)value;
  case FORM_BYTES:
    return !((const buffer *)value)->size;
  default:
    return false;
  }
}

static void add_row(json_t *table, const schema *type, const char *row) {
  const schema_field *key_field = &type->fields[0], *value_field = &type->fields[1];
  json_t *key = encode_value(key_field->type, row + key_field->offset, NULL);
  char number[24];
  snprintf(number, sizeof number, "%" PRId64, (int64_t)json_integer_value(key));
  json_object_set_new(table, json_is_string(key) ? json_string_value(key) : number,
                      encode_value(value_field->type, row + value_field->offset, NULL));
  json_decref(key);
}

json_t *encode_field(const schema_field *field, const void *record, buffer *attachment) {
  const schema *type = field->type;
  field_values values = values_of(field, record);
  if ((field->is_optional || attachment) &&
      (!values.count || (field->shape == SHAPE_ONE && is_empty(type, values.first))))
    return NULL;
  if (field->shape < SHAPE_LIST)
    return encode_value(type, values.first, attachment);
  if (type->form == FORM_PLAIN)
    return attach(attachment, values.first, values.count * type->size);
  json_t *all = field->shape == SHAPE_TABLE ? json_object() : json_array();
  for (size_t i = 0; i < values.count; i++)
    if (field->shape == SHAPE_TABLE)
      add_row(all, type, values.first + i * type->size);
    else
      json_array_append_new(all, encode_value(type, values.first + i * type->size, attachment));
  return all;
}

static char *needs(bool is_right, const char *what) {
  return is_right ? NULL : format_text(" needs to be %s", what);
}

/* Puts one more step at the front of the complaint's path. */
static char *within(char *complaint, const char *key, size_t place) {
  char *whole = !complaint ? NULL
                : key      ? format_text(".%s%s", key, complaint)
                           : format_text("[%zu]%s", place, complaint);
  free(complaint);
  return whole;
}

/* NULL unless the value is a range of the attachment. */
static const char *detach(const json_t *range, const buffer *attachment, size_t *size) {
  uint64_t begin = (uint64_t)json_integer_value(json_array_get(range, 0));
  uint64_t length = (uint64_t)json_integer_value(json_array_get(range, 1));
  if (!attachment || json_array_size(range) != 2 || begin > attachment->size ||
      length > attachment->size - begin)
    return NULL;
  *size = (size_t)length;
  return attachment->bytes + begin;
}

static char *decode_bytes(const json_t *json, buffer *bytes, const buffer *attachment) {
  size_t size = json_string_length(json);
  const char *from =
      json_is_string(json) ? json_string_value(json) : detach(json, attachment, &size);
  buffer_add(bytes, from, from ? size : 0);
  return needs(from != NULL, "text");
}

static char *decode_row(const schema *type, const char *key, json_t *json, char *row) {
  const schema_field *key_field = &type->fields[0], *value_field = &type->fields[1];
  if (key_field->type->form == FORM_TEXT)
    *(char **)(void *)(row + key_field->offset) = copy_text(key);
  else
    *(int64_t *)(void *)(row + key_field->offset) = strtoll(key, NULL, 10);
  return within(decode_value(value_field->type, json, row + value_field->offset, NULL), key, 0);
}

static char *decode_plain_list(const schema_field *field, const json_t *json, void *record,
                               const buffer *attachment) {
  size_t size = 0, item_size = field->type->size;
  const char *bytes = detach(json, attachment, &size);
  for (size_t at = 0; at + item_size <= size; at += item_size)
    memcpy(add_value(field, record), bytes + at, item_size);
  return needs(bytes != NULL, "attached");
}

static char *decode_field(const schema_field *field, json_t *json, void *record,
                          const buffer *attachment) {
  const schema *type = field->type;
  if (field->shape < SHAPE_LIST)
    return decode_value(type, json, add_value(field, record), attachment);
  if (type->form == FORM_PLAIN)
    return decode_plain_list(field, json, record, attachment);
  char *complaint = field->shape == SHAPE_TABLE ? needs(json_is_object(json), "an object")
                                                : needs(json_is_array(json), "a list");
  for (size_t i = 0; !complaint && i < json_array_size(json); i++)
    complaint = within(
        decode_value(type, json_array_get(json, i), add_value(field, record), attachment), NULL, i);
  for (void *at = json_object_iter(json); !complaint && at; at = json_object_iter_next(json, at))
    complaint = decode_row(type, json_object_iter_key(at), json_object_iter_value(at),
                           add_value(field, record));
  return complaint;
}

static void fill_missing_text(const schema_field *field, void *record) {
  if (field->shape == SHAPE_ONE && field->type->form == FORM_TEXT && !field->is_optional &&
      is_empty(field->type, values_of(field, record).first))
    *(char **)add_value(field, record) = copy_text("");
}

static char *decode_members(const schema *type, json_t *json, void *record,
                            const buffer *attachment) {
  char *complaint = needs(json_is_object(json), "an object");
  for (const schema_field *field = type->fields; !complaint && field < type->fields + type->count;
       field++) {
    json_t *member = field->key ? json_object_get(json, field->key) : json;
    if (member && !json_is_null(member))
      complaint = decode_field(field, member, record, attachment);
    if (field->key)
      complaint = within(complaint, field->key, 0);
    fill_missing_text(field, record);
  }
  return complaint;
}

static char *decode_tally(const schema *type, json_t *json, int64_t *counts) {
  char *complaint = needs(json_is_object(json), "an object");
  for (size_t i = 0; !complaint && i < type->count; i++) {
    json_t *count = json_object_get(json, type->names[i]);
    if (count)
      complaint = within(decode_value(&int64_t_schema, count, &counts[i], NULL), type->names[i], 0);
  }
  return complaint;
}

char *decode_value(const schema *type, json_t *json, void *value, const buffer *attachment) {
  switch (type->form) {
  case FORM_FLAG:
    *(bool *)value = json_is_true(json);
    return needs(json_is_boolean(json), "true or false");
  case FORM_INTEGER:
    if (type->size == sizeof(uint32_t))
      *(uint32_t *)value = (uint32_t)json_integer_value(json);
    else
      *(int64_t *)value = json_integer_value(json);
    return needs(json_is_number(json), "a number");
  case FORM_MAYBE_NUMBER:
    *(maybe_number *)value = (maybe_number){true, json_integer_value(json)};
    return needs(json_is_integer(json), "a whole number");
  case FORM_ENUM: {
    int found = find_name(type, or_empty(json_string_value(json)));
    *(int *)value = found < 0 ? 0 : found;
    return needs(found >= 0, "a word that this release knows");
  }
  case FORM_TEXT: {
    buffer text = {0};
    char *complaint = decode_bytes(json, &text, attachment);
    *(char **)value = buffer_take(&text);
    return complaint;
  }
  case FORM_BYTES:
    return decode_bytes(json, value, attachment);
  case FORM_TALLY:
    return decode_tally(type, json, value);
  default:
    return decode_members(type, json, value, attachment);
  }
}
