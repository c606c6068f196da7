/* Lists and maps, on stb_ds. A list is a pointer to its first item, and NULL is an empty one. */
#ifndef QUIETUS_HARNESS_SUPPORT_CONTAINERS_H
#define QUIETUS_HARNESS_SUPPORT_CONTAINERS_H

#include "support/memory.h"

#include <stdlib.h>

#define STBDS_REALLOC(context, block, size) resize(block, size)
#define STBDS_FREE(context, block) free(block)
#include <stb/stb_ds.h>

static inline size_t length_of(const void *list) {
  return list ? ((const stbds_array_header *)list - 1)->length : 0;
}

/* The item may be a compound literal, and must not read the list. */
#define APPEND(list, ...) arrput(list, (__VA_ARGS__))

/* Declares a pointer to each item in turn. The list is evaluated many times. */
#define FOR_EACH(type, item, list)                                                                 \
  for (type *item = (list); item && item < (list) + length_of(list); item++)

/* Declares each text of a list of them in turn. */
#define FOR_EACH_TEXT(text, list)                                                                  \
  for (const char *const *text##_at = (const char *const *)(list), *text;                          \
       text##_at && text##_at < (const char *const *)(list) + length_of(list) &&                   \
       (text = *text##_at) != NULL;                                                                \
       text##_at++)

/* Adds zeroed items to a list of any type, and returns the first of them. */
void *extend_list(void **list, size_t item_size, size_t count);
/* Items that compare equal keep their order. */
void sort_list(void *list, size_t item_size, int (*compare)(const void *, const void *));

/* A list of texts owns them. */
void append_text(char ***list, const char *text);
void append_texts(char ***list, char *const *more);
PRINTF_LIKE(2, 3) void append_formatted(char ***list, const char *format, ...);
bool has_text(char *const *list, const char *text);
char *join_texts(char *const *list, const char *separator);
void free_texts(char **list);

/* Maps to a number, which is usually a place in a list. NULL is an empty map. */
#define NOT_FOUND SIZE_MAX

typedef struct text_map text_map;
void map_text(text_map **map, const char *key, size_t value);
size_t look_up_text(text_map *map, const char *key);
void free_text_map(text_map *map);

typedef struct id_map id_map;
void map_id(id_map **map, uint64_t key, size_t value);
size_t look_up_id(id_map *map, uint64_t key);
void free_id_map(id_map *map);

#endif
