/* Allocation and fatal errors. Running out of memory is fatal, so no caller checks for it. */
#ifndef QUIETUS_HARNESS_SUPPORT_MEMORY_H
#define QUIETUS_HARNESS_SUPPORT_MEMORY_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#if defined(__MINGW32__)
#define PRINTF_LIKE(at, from) __attribute__((format(__MINGW_PRINTF_FORMAT, at, from)))
#elif defined(__GNUC__)
#define PRINTF_LIKE(at, from) __attribute__((format(printf, at, from)))
#else
#define PRINTF_LIKE(at, from)
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum { STATUS_CLEAN = 0, STATUS_FINDINGS = 1, STATUS_COULD_NOT_RUN = 2 };

/* One line on stderr, with control characters escaped. */
PRINTF_LIKE(1, 2) void note(const char *format, ...);
/* The same, then exits with STATUS_COULD_NOT_RUN. */
PRINTF_LIKE(1, 2) _Noreturn void fatal(const char *format, ...);

/* Zeroed. */
void *allocate(size_t size);
void *resize(void *block, size_t size);
char *copy_text(const char *text);
/* Frees the old text and takes over the new, which may be NULL. */
void replace_text(char **place, char *text);
PRINTF_LIKE(1, 2) char *format_text(const char *format, ...);

/* Zeroed, it is empty. Once anything has been added, the bytes end in a NUL. */
typedef struct buffer {
  char *bytes;
  size_t size, capacity;
} buffer;

void buffer_add(buffer *to, const void *bytes, size_t size);
void buffer_add_text(buffer *to, const char *text);
PRINTF_LIKE(2, 3) void buffer_format(buffer *to, const char *format, ...);
PRINTF_LIKE(2, 0) void buffer_format_list(buffer *to, const char *format, va_list arguments);
void buffer_drop_front(buffer *from, size_t size);
/* Never NULL. The buffer is empty afterwards. */
char *buffer_take(buffer *from);
void buffer_free(buffer *from);

#endif
