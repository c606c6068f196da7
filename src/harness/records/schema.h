/* What each record is made of, declared once, so that copying, freeing and the codecs are written
 * once too. A record owns its texts and lists, and a zeroed one is empty. */
#ifndef QUIETUS_HARNESS_RECORDS_SCHEMA_H
#define QUIETUS_HARNESS_RECORDS_SCHEMA_H

#include "support/containers.h"

typedef enum value_form {
  FORM_FLAG,
  FORM_INTEGER,
  FORM_MAYBE_NUMBER,
  FORM_ENUM,
  FORM_TALLY, /* an int64_t for each of an enum's names */
  FORM_TEXT,
  FORM_BYTES, /* a buffer; never in a file */
  FORM_PLAIN, /* a struct without pointers, in a list; never in a file */
  FORM_RECORD
} value_form;

typedef enum field_shape {
  SHAPE_ONE,
  SHAPE_BOXED, /* a pointer, which is NULL when there is none */
  SHAPE_LIST,
  SHAPE_TABLE /* a list of two-field records, whose first fields are keys */
} field_shape;

typedef struct schema {
  value_form form;
  size_t size;
  size_t count; /* of the names or the fields */
  const char *const *names;
  const struct schema_field *fields;
} schema;

typedef struct schema_field {
  const char *key; /* NULL puts a record's fields among its owner's */
  size_t offset;
  const schema *type;
  field_shape shape;
  bool is_optional; /* left out of a file when empty; any other text is never NULL once decoded */
} schema_field;

/* Of results, suites and saved failures. */
enum { STORED_FORMAT = 1 };

typedef char *string;

typedef struct maybe_number {
  bool is_set;
  int64_t value;
} maybe_number;

/* The schema of the type T is T_schema. */
extern const schema bool_schema, int64_t_schema, uint32_t_schema, uint64_t_schema,
    maybe_number_schema, string_schema, buffer_schema;

/* Fails to compile unless the member has this type. */
#define OFFSET_OF(owner, member, type)                                                             \
  _Generic(&((owner *)0)->member, type *: offsetof(owner, member))

#define FIELD(key, owner, type, member)                                                            \
  {key, OFFSET_OF(owner, member, type), &type##_schema, SHAPE_ONE, false}
#define OPTIONAL_FIELD(key, owner, type, member)                                                   \
  {key, OFFSET_OF(owner, member, type), &type##_schema, SHAPE_ONE, true}
#define BOXED_FIELD(key, owner, type, member)                                                      \
  {key, OFFSET_OF(owner, member, type *), &type##_schema, SHAPE_BOXED, true}
#define LIST_FIELD(key, owner, type, member)                                                       \
  {key, OFFSET_OF(owner, member, type *), &type##_schema, SHAPE_LIST, false}
#define OPTIONAL_LIST(key, owner, type, member)                                                    \
  {key, OFFSET_OF(owner, member, type *), &type##_schema, SHAPE_LIST, true}
#define TABLE_FIELD(key, owner, type, member)                                                      \
  {key, OFFSET_OF(owner, member, type *), &type##_schema, SHAPE_TABLE, false}

#define RECORD_SCHEMA(type, ...)                                                                   \
  static const schema_field type##_fields[] = {__VA_ARGS__};                                       \
  extern const schema type##_schema;                                                               \
  const schema type##_schema = {FORM_RECORD, sizeof(type), COUNT_OF(type##_fields), NULL,          \
                                type##_fields}
#define ENUM_SCHEMA(type, ...)                                                                     \
  static const char *const type##_names[] = {__VA_ARGS__};                                         \
  _Static_assert(sizeof(type) == sizeof(int), "enums are read as ints");                           \
  extern const schema type##_schema;                                                               \
  const schema type##_schema = {FORM_ENUM, sizeof(type), COUNT_OF(type##_names), type##_names, NULL}
#define PLAIN_SCHEMA(type)                                                                         \
  static const schema type##_schema = {FORM_PLAIN, sizeof(type), 0, NULL, NULL}

/* These take a pointer to the named type, and nothing else compiles. */
#define POINTER_TO(type, value) _Generic((value), type *: (value), const type *: (value))
#define FREE(type, value) free_value(&type##_schema, POINTER_TO(type, value))
#define FREE_LIST(type, list) free_list(&type##_schema, POINTER_TO(type, list))
#define COPY(type, to, from)                                                                       \
  copy_value(&type##_schema, POINTER_TO(type, to), POINTER_TO(type, from))
#define COPY_LIST(type, list) ((type *)copy_list(&type##_schema, POINTER_TO(type, list)))
#define NAME_OF(type, value) (type##_schema.names[value])

/* Leaves it zeroed. */
void free_value(const schema *type, void *value);
void free_list(const schema *type, void *list);
void free_field(const schema_field *field, void *record);
/* Each overwrites its target without freeing it. */
void copy_value(const schema *type, void *to, const void *from);
void copy_field(const schema_field *field, void *to_record, const void *from_record);
void *copy_list(const schema *type, const void *list);

/* Calls the function for each value of the wanted type, wherever it is inside this one. */
void visit_values(const schema *type, void *value, const schema *wanted,
                  void (*visit)(void *found, void *context), void *context);
/* The enum's value with this name, or -1. */
int find_name(const schema *type, const char *name);

/* Where a field's values lie, one after another, whatever its shape. */
typedef struct field_values {
  char *first;
  size_t count;
} field_values;

field_values values_of(const schema_field *field, const void *record);
/* A zeroed place for one more of them, or for the only one. */
void *add_value(const schema_field *field, void *record);

#endif
