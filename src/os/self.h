/* The calling thread's identity. MinGW's _Thread_local and winpthreads' keys allocate on first
 * use, and neither is shared between two static copies of the library, so the OS keeps it. */
#ifndef QUIETUS_OS_SELF_H
#define QUIETUS_OS_SELF_H

#include <stdbool.h>

typedef unsigned long quietus__thread_id; /* never 0 */

typedef struct quietus__local {
  bool usable;
  unsigned long key;
  unsigned long end_key; /* Windows: only fiber-local storage has a destructor */
} quietus__local;

quietus__thread_id quietus__self_id(void);

/* at_thread_end is called on a thread that ends while it has a value. */
void quietus__local_open(quietus__local *local, void (*at_thread_end)(void *value));
/* Takes no lock and allocates nothing. */
void *quietus__local_get(const quietus__local *local);
bool quietus__local_set(const quietus__local *local, void *value);

/* Marks the calling thread so that pthread_cancel cannot unwind it out of the exit. */
void quietus__refuse_cancellation(void);

#endif
