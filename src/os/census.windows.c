#include "os/census.h"

#include "os/image.windows.h"

#include <string.h>

enum { SYSTEM_CALL_STUB_SIZE = 32, THREAD_QUERY_SET_WIN32_START_ADDRESS = 9 };
enum { THREAD_ACCESS = THREAD_QUERY_INFORMATION | THREAD_GET_CONTEXT | SYNCHRONIZE };

typedef LONG(NTAPI *query_thread_call)(HANDLE, int, void *, ULONG, ULONG *);

/* A thread inside a system call shows the address of that call's stub. It needs no suspending to
 * tell: one that is running shows some other address, which is the right answer too. */
static ULONG_PTR program_counter(HANDLE thread) {
  CONTEXT context = {.ContextFlags = CONTEXT_CONTROL};
  if (!thread || !GetThreadContext(thread, &context))
    return 0;
#if defined(_M_X64)
  return context.Rip;
#elif defined(_M_IX86)
  return context.Eip;
#else
  return context.Pc;
#endif
}

/* The names follow one another, and an empty one ends them. */
static bool is_in_call(ULONG_PTR place, const char *names) {
  for (; place && *names; names += strlen(names) + 1)
    if (place - (ULONG_PTR)quietus__find_in_ntdll(names) < SYSTEM_CALL_STUB_SIZE)
      return true;
  return false;
}

/* Since Windows 10 the loader keeps pool threads for half a minute after start-up. */
static bool is_idle_system_thread(HANDLE thread) {
  query_thread_call query = (query_thread_call)quietus__find_in_ntdll("NtQueryInformationThread");
  void *start = NULL;
  query(thread, THREAD_QUERY_SET_WIN32_START_ADDRESS, (void *)&start, sizeof start, NULL);
  return quietus__module_contains(quietus__find_module("ntdll.dll"), start) &&
         is_in_call(program_counter(thread), "NtWaitForWorkViaWorkerFactory\0");
}

static quietus__thread_id walk_threads(quietus__thread_id skipped, quietus__thread_test test,
                                       const void *context) {
  HANDLE thread = NULL;
  while ((thread = quietus__next_thread(GetCurrentProcess(), thread, THREAD_ACCESS)) != NULL) {
    if (thread == INVALID_HANDLE_VALUE)
      return QUIETUS__UNLISTED_THREAD;
    quietus__thread_id id = GetThreadId(thread);
    if (id != skipped && (!test || test(id, context)) &&
        WaitForSingleObject(thread, 0) == WAIT_TIMEOUT && !is_idle_system_thread(thread)) {
      CloseHandle(thread);
      return id;
    }
  }
  return 0;
}

quietus__thread_id quietus__find_thread(quietus__thread_test test, const void *context) {
  return walk_threads(quietus__self_id(), test, context);
}

/* Threads are listed oldest first. */
quietus__thread_id quietus__main_thread(void) { return walk_threads(0, NULL, NULL); }

quietus__sample quietus__sample_thread(quietus__thread_id id) {
  HANDLE thread = OpenThread(THREAD_GET_CONTEXT, FALSE, id);
  ULONG_PTR place = program_counter(thread);
  if (thread)
    CloseHandle(thread);
  if (is_in_call(place, "NtWriteFile\0NtFlushBuffersFile\0"))
    return (quietus__sample){QUIETUS__WRITING, -1};
  if (is_in_call(place, "NtWaitForSingleObject\0NtWaitForMultipleObjects\0NtWaitForKeyedEvent\0"
                        "NtWaitForAlertByThreadId\0NtSignalAndWaitForSingleObject\0"
                        "NtDelayExecution\0NtRemoveIoCompletion\0NtRemoveIoCompletionEx\0"
                        "NtReadFile\0NtDeviceIoControlFile\0NtFsControlFile\0"))
    return (quietus__sample){QUIETUS__WAITING, -1};
  return (quietus__sample){place ? QUIETUS__EXECUTING : QUIETUS__UNSEEN, -1};
}
