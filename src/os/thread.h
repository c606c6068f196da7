/* Starting and joining workers: the part that QUIETUS_THREADS chooses. */
#ifndef QUIETUS_OS_THREAD_H
#define QUIETUS_OS_THREAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* It must stay where it is until the thread has been joined. */
typedef struct quietus__os_thread {
  void (*main)(void *argument);
  void *argument;
  uintptr_t handle;
} quietus__os_thread;

/* A stack size of 0 is the platform's default. */
bool quietus__os_thread_start(quietus__os_thread *thread, size_t stack_size);
void quietus__os_thread_join(quietus__os_thread *thread);
/* Instead of a join. */
void quietus__os_thread_detach(quietus__os_thread *thread);

#endif
