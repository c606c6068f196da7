#include "os/census.h"

#include "os/image.windows.h"

enum { SYSTEM_CALL_STUB_SIZE = 32, THREAD_QUERY_SET_WIN32_START_ADDRESS = 9 };
enum { THREAD_ACCESS = THREAD_QUERY_INFORMATION | THREAD_GET_CONTEXT | SYNCHRONIZE };
#define STATUS_NO_MORE_ENTRIES ((LONG)0x8000001A)

typedef LONG(NTAPI *next_thread_call)(HANDLE, HANDLE, ACCESS_MASK, ULONG, ULONG, HANDLE *);
typedef LONG(NTAPI *query_thread_call)(HANDLE, int, void *, ULONG, ULONG *);

static HMODULE ntdll(void) { return quietus__find_module("ntdll.dll"); }

/* A thread inside a system call shows the address of that call's stub. It needs no suspending to
 * tell: one that is running shows some other address, which is the right answer too. */
static bool is_in_call(HANDLE thread, const char *const *calls) {
  CONTEXT context = {.ContextFlags = CONTEXT_CONTROL};
  if (!GetThreadContext(thread, &context))
    return false;
#if defined(_M_X64)
  ULONG_PTR place = context.Rip;
#elif defined(_M_IX86)
  ULONG_PTR place = context.Eip;
#else
  ULONG_PTR place = context.Pc;
#endif
  HMODULE stubs = ntdll();
  for (; *calls; calls++)
    if (place - (ULONG_PTR)quietus__find_export(stubs, *calls) < SYSTEM_CALL_STUB_SIZE)
      return true;
  return false;
}

static bool id_is_in_call(quietus__thread_id id, const char *const *calls) {
  HANDLE thread = OpenThread(THREAD_GET_CONTEXT, FALSE, id);
  if (!thread)
    return false;
  bool inside = is_in_call(thread, calls);
  CloseHandle(thread);
  return inside;
}

/* Since Windows 10 the loader keeps pool threads for half a minute after start-up. */
static bool is_idle_system_thread(HANDLE thread) {
  query_thread_call query =
      (query_thread_call)quietus__find_export(ntdll(), "NtQueryInformationThread");
  void *start = NULL;
  return query &&
         query(thread, THREAD_QUERY_SET_WIN32_START_ADDRESS, (void *)&start, sizeof start, NULL) >=
             0 &&
         quietus__module_contains(ntdll(), start) &&
         is_in_call(thread, (const char *const[]){"NtWaitForWorkViaWorkerFactory", NULL});
}

quietus__thread_id quietus__find_thread(quietus__thread_test test) {
  /* A Toolhelp snapshot would use the heap. */
  next_thread_call next_thread = (next_thread_call)quietus__find_export(ntdll(), "NtGetNextThread");
  if (!next_thread)
    return QUIETUS__UNLISTED_THREAD;
  for (HANDLE thread = NULL, previous = NULL;; previous = thread) {
    LONG status = next_thread(GetCurrentProcess(), previous, THREAD_ACCESS, 0, 0, &thread);
    if (previous)
      CloseHandle(previous);
    if (status != 0)
      return status == STATUS_NO_MORE_ENTRIES ? 0 : QUIETUS__UNLISTED_THREAD;
    quietus__thread_id id = GetThreadId(thread);
    if (test(id) && WaitForSingleObject(thread, 0) == WAIT_TIMEOUT &&
        !is_idle_system_thread(thread)) {
      CloseHandle(thread);
      return id;
    }
  }
}

static bool any_thread(quietus__thread_id id) { return id != 0; }

quietus__thread_id quietus__main_thread(void) {
  /* Threads are listed oldest first. */
  return quietus__find_thread(any_thread);
}

bool quietus__thread_is_writing(quietus__thread_id id) {
  return id_is_in_call(id, (const char *const[]){"NtWriteFile", "NtFlushBuffersFile", NULL});
}

bool quietus__thread_is_settled(quietus__thread_id id) {
  static const char *const waits[] = {"NtWaitForSingleObject",
                                      "NtWaitForMultipleObjects",
                                      "NtWaitForAlertByThreadId",
                                      "NtWaitForKeyedEvent",
                                      "NtSignalAndWaitForSingleObject",
                                      "NtDelayExecution",
                                      "NtRemoveIoCompletion",
                                      "NtRemoveIoCompletionEx",
                                      "NtReadFile",
                                      "NtDeviceIoControlFile",
                                      "NtFsControlFile",
                                      NULL};
  return id_is_in_call(id, waits);
}
