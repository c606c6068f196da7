#include "records/schema.h"

#include <string.h>

#define SCALAR(form, type) {form, sizeof(type), 0, NULL, NULL}

const schema bool_schema = SCALAR(FORM_FLAG, bool);
const schema int64_t_schema = SCALAR(FORM_INTEGER, int64_t);
const schema uint32_t_schema = SCALAR(FORM_INTEGER, uint32_t);
const schema uint64_t_schema = SCALAR(FORM_INTEGER, uint64_t);
const schema maybe_number_schema = SCALAR(FORM_MAYBE_NUMBER, maybe_number);
const schema string_schema = SCALAR(FORM_TEXT, string);
const schema buffer_schema = SCALAR(FORM_BYTES, buffer);

static void *member_of(const schema_field *field, const void *record) {
  return (void *)((uintptr_t)record + field->offset);
}

static size_t member_size(const schema_field *field) {
  return field->shape == SHAPE_ONE ? field->type->size : sizeof(void *);
}

static void *pointer_in(const schema_field *field, const void *record) {
  void *pointer;
  memcpy((void *)&pointer, member_of(field, record), sizeof pointer);
  return pointer;
}

static void set_pointer(const schema_field *field, void *record, void *pointer) {
  memcpy(member_of(field, record), (const void *)&pointer, sizeof pointer);
}

field_values values_of(const schema_field *field, const void *record) {
  if (field->shape == SHAPE_ONE)
    return (field_values){member_of(field, record), 1};
  char *first = pointer_in(field, record);
  return (field_values){first, field->shape == SHAPE_BOXED ? first != NULL : length_of(first)};
}

void *add_value(const schema_field *field, void *record) {
  if (field->shape == SHAPE_ONE || field->shape == SHAPE_BOXED)
    free_field(field, record);
  if (field->shape == SHAPE_ONE)
    return member_of(field, record);
  void *all = field->shape == SHAPE_BOXED ? allocate(field->type->size) : pointer_in(field, record);
  void *added = field->shape == SHAPE_BOXED ? all : extend_list(&all, field->type->size, 1);
  set_pointer(field, record, all);
  return added;
}

void free_value(const schema *type, void *value) {
  if (type->form == FORM_TEXT)
    free(*(char **)value);
  if (type->form == FORM_BYTES)
    buffer_free(value);
  for (size_t i = 0; type->form == FORM_RECORD && i < type->count; i++)
    free_field(&type->fields[i], value);
  memset(value, 0, type->size);
}

void free_list(const schema *type, void *list) {
  for (size_t i = 0; type->form != FORM_PLAIN && i < length_of(list); i++)
    free_value(type, (char *)list + i * type->size);
  arrfree(list);
}

void free_field(const schema_field *field, void *record) {
  field_values values = values_of(field, record);
  if (field->shape >= SHAPE_LIST)
    free_list(field->type, values.first);
  else if (values.count)
    free_value(field->type, values.first);
  if (field->shape == SHAPE_BOXED)
    free(values.first);
  memset(member_of(field, record), 0, member_size(field));
}

void copy_value(const schema *type, void *to, const void *from) {
  memcpy(to, from, type->size);
  if (type->form == FORM_TEXT && *(char **)to)
    *(char **)to = copy_text(*(char **)to);
  if (type->form == FORM_BYTES) {
    *(buffer *)to = (buffer){0};
    buffer_add(to, ((const buffer *)from)->bytes, ((const buffer *)from)->size);
  }
  for (size_t i = 0; type->form == FORM_RECORD && i < type->count; i++)
    copy_field(&type->fields[i], to, from);
}

void *copy_list(const schema *type, const void *list) {
  void *copy = NULL;
  extend_list(&copy, type->size, length_of(list));
  for (size_t i = 0; i < length_of(list); i++)
    copy_value(type, (char *)copy + i * type->size, (const char *)list + i * type->size);
  return copy;
}

void copy_field(const schema_field *field, void *to_record, const void *from_record) {
  field_values values = values_of(field, from_record);
  memset(member_of(field, to_record), 0, member_size(field));
  if (field->shape >= SHAPE_LIST)
    set_pointer(field, to_record, copy_list(field->type, values.first));
  else if (values.count)
    copy_value(field->type, add_value(field, to_record), values.first);
}

void visit_values(const schema *type, void *value, const schema *wanted,
                  void (*visit)(void *found, void *context), void *context) {
  if (type == wanted)
    visit(value, context);
  for (size_t i = 0; type != wanted && type->form == FORM_RECORD && i < type->count; i++) {
    const schema *inner = type->fields[i].type;
    field_values values = values_of(&type->fields[i], value);
    for (size_t j = 0; (inner == wanted || inner->form == FORM_RECORD) && j < values.count; j++)
      visit_values(inner, values.first + j * inner->size, wanted, visit, context);
  }
}

int find_name(const schema *type, const char *name) {
  for (size_t i = 0; i < type->count; i++)
    if (strcmp(type->names[i], name) == 0)
      return (int)i;
  return -1;
}
