/* The C runtimes in the process, and where each keeps its streams. */
#ifndef QUIETUS_OS_RUNTIMES_WINDOWS_H
#define QUIETUS_OS_RUNTIMES_WINDOWS_H

#include "os/image.windows.h"

#include <stdint.h>
#include <stdio.h>

/* msvcrt's FILE is public, and Wine 8 gives its UCRT the same one. Microsoft's UCRT and Wine 10's
 * have a FILE of the same size. The lock follows it, but for msvcrt's first twenty. */
typedef struct quietus__classic_file {
  char *next;
  int room;
  char *base;
  int flags, descriptor, one_character, buffer_size;
  char *temporary_name;
} quietus__classic_file;

typedef struct quietus__runtime {
  int (*flush)(FILE *file);
  int (*has_failed)(FILE *file);
  int (*write)(int descriptor, const void *bytes, unsigned size);
  intptr_t (*handle_of)(int descriptor);
  int64_t (*seek)(int descriptor, int64_t offset, int origin);
  int (*stream_limit)(void);
  void (*lock)(FILE *file), (*unlock)(FILE *file);
  void (*lock_number)(int number), (*unlock_number)(int number); /* if msvcrt lacks those two */
  FILE *(*fixed_stream)(unsigned index);                         /* UCRT */
  int (*buffer_fields)(FILE *file, char ***base, char ***next, int **room);
  quietus__classic_file *fixed_table; /* NULL where FILE is not classic */
  unsigned fixed_count, block_size;
  void *const *array;  /* Microsoft's variable that points to the array of all streams */
  void *const *blocks; /* Wine's array of blocks, for the streams past the fixed ones */
  bool is_listed;      /* whether those reach every stream */
} quietus__runtime;

enum { QUIETUS__MOST_RUNTIMES = 8, QUIETUS__MOST_STREAMS = 8192 };

/* Returns how many it stored. Only `with_lists` looks for more than the fixed streams. */
unsigned quietus__find_runtimes(quietus__runtime found[QUIETUS__MOST_RUNTIMES], bool with_lists);
/* NULL past the last. */
FILE *quietus__runtime_stream(const quietus__runtime *crt, unsigned index);

#endif
