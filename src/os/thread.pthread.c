#include "os/thread.h"

#include <pthread.h>

static void *enter(void *argument) {
  quietus__os_thread *thread = argument;
  thread->main(thread->argument);
  return NULL;
}

bool quietus__os_thread_start(quietus__os_thread *thread, size_t stack_size) {
  pthread_attr_t attributes;
  pthread_t handle;
  if (pthread_attr_init(&attributes) != 0)
    return false;
  bool started = (!stack_size || pthread_attr_setstacksize(&attributes, stack_size) == 0) &&
                 pthread_create(&handle, &attributes, enter, thread) == 0;
  pthread_attr_destroy(&attributes);
  if (started)
    thread->handle = (uintptr_t)handle;
  return started;
}

void quietus__os_thread_join(quietus__os_thread *thread) {
  pthread_join((pthread_t)thread->handle, NULL);
}

void quietus__os_thread_detach(quietus__os_thread *thread) {
  pthread_detach((pthread_t)thread->handle);
}
