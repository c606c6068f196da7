/* stb_ds spells it as GNU C does, and this is compiled as ISO C. */
#if defined(__GNUC__) && !defined(__clang__)
#define typeof __typeof__
#endif
#define STB_DS_IMPLEMENTATION
#include "support/containers.h"

#include <string.h>

struct text_map {
  const char *key;
  size_t value;
};

struct id_map {
  uint64_t key;
  size_t value;
};

void *extend_list(void **list, size_t item_size, size_t count) {
  size_t length = length_of(*list);
  if (!count)
    return NULL;
  *list = stbds_arrgrowf(*list, item_size, count, 0);
  stbds_header(*list)->length += count;
  return memset((char *)*list + length * item_size, 0, count * item_size);
}

typedef struct sorted_item {
  const char *item;
  int (*compare)(const void *, const void *);
} sorted_item;

static int compare_in_order(const void *left_item, const void *right_item) {
  const sorted_item *left = left_item, *right = right_item;
  int order = left->compare(left->item, right->item);
  return order ? order : (left->item > right->item) - (left->item < right->item);
}

void sort_list(void *list, size_t item_size, int (*compare)(const void *, const void *)) {
  size_t count = length_of(list);
  if (count < 2)
    return;
  char *unsorted = memcpy(allocate(count * item_size), list, count * item_size);
  sorted_item *order = allocate(count * sizeof *order);
  for (size_t i = 0; i < count; i++)
    order[i] = (sorted_item){unsorted + i * item_size, compare};
  qsort(order, count, sizeof *order, compare_in_order);
  for (size_t i = 0; i < count; i++)
    memcpy((char *)list + i * item_size, order[i].item, item_size);
  free(order);
  free(unsorted);
}

void append_text(char ***list, const char *text) { APPEND(*list, copy_text(text)); }

void append_texts(char ***list, char *const *more) {
  FOR_EACH_TEXT (text, more)
    append_text(list, text);
}

void append_formatted(char ***list, const char *format, ...) {
  buffer text = {0};
  va_list arguments;
  va_start(arguments, format);
  buffer_format_list(&text, format, arguments);
  va_end(arguments);
  APPEND(*list, buffer_take(&text));
}

bool has_text(char *const *list, const char *text) {
  FOR_EACH_TEXT (item, list)
    if (strcmp(item, text) == 0)
      return true;
  return false;
}

char *join_texts(char *const *list, const char *separator) {
  buffer joined = {0};
  for (size_t i = 0; i < length_of(list); i++)
    buffer_format(&joined, "%s%s", i ? separator : "", list[i]);
  return buffer_take(&joined);
}

void free_texts(char **list) {
  FOR_EACH (char *, text, list)
    free(*text);
  arrfree(list);
}

void map_text(text_map **map, const char *key, size_t value) {
  if (!*map)
    sh_new_strdup(*map);
  shput(*map, (char *)(uintptr_t)key, value);
}

size_t look_up_text(text_map *map, const char *key) {
  ptrdiff_t place = map ? shgeti(map, (char *)(uintptr_t)key) : -1;
  return place < 0 ? NOT_FOUND : map[place].value;
}

void free_text_map(text_map *map) { shfree(map); }

void map_id(id_map **map, uint64_t key, size_t value) { hmput(*map, key, value); }

size_t look_up_id(id_map *map, uint64_t key) {
  ptrdiff_t place = map ? hmgeti(map, key) : -1;
  return place < 0 ? NOT_FOUND : map[place].value;
}

void free_id_map(id_map *map) { hmfree(map); }
