/* Between a record and Jansson's values, by its schema. Only the codecs include this. */
#ifndef QUIETUS_HARNESS_CODEC_VALUES_H
#define QUIETUS_HARNESS_CODEC_VALUES_H

#include "records/schema.h"

#include <jansson.h>

/* With an attachment, nothing empty is written, and whatever JSON cannot hold goes there. Without
 * one, text that is not UTF-8 has its stray bytes spelt out. */
json_t *encode_value(const schema *type, const void *value, buffer *attachment);
/* NULL if the field is to be left out. */
json_t *encode_field(const schema_field *field, const void *record, buffer *attachment);
/* A field that is missing keeps its value, and an unknown key is ignored. Returns NULL, or a
 * complaint to free that begins with the path to the value. The attachment may be NULL. */
char *decode_value(const schema *type, json_t *json, void *value, const buffer *attachment);

#endif
