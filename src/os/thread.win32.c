#include "os/thread.h"

#include <limits.h>
#include <process.h>
#include <windows.h>

static unsigned __stdcall enter(void *argument) {
  quietus__os_thread *thread = argument;
  thread->main(thread->argument);
  return 0;
}

bool quietus__os_thread_start(quietus__os_thread *thread, size_t stack_size) {
  if (stack_size > UINT_MAX)
    return false;
  thread->handle = _beginthreadex(NULL, (unsigned)stack_size, enter, thread,
                                  STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
  return thread->handle != 0;
}

void quietus__os_thread_join(quietus__os_thread *thread) {
  WaitForSingleObject((HANDLE)thread->handle, INFINITE);
  CloseHandle((HANDLE)thread->handle);
}

void quietus__os_thread_detach(quietus__os_thread *thread) { CloseHandle((HANDLE)thread->handle); }
