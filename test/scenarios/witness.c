#include "witness.h"

void witness_print(const char *text) { fputs(text, stdout); }

#ifdef _WIN32
static bool is_in(void *address, const char *library) {
  MEMORY_BASIC_INFORMATION region;
  return VirtualQuery(address, &region, sizeof region) &&
         region.AllocationBase == GetModuleHandleA(library);
}

/* Whether a C runtime called ExitProcess, which tells _exit from ExitProcess itself. */
static bool came_through_c_runtime(void) {
  void *frames[48];
  USHORT count = RtlCaptureStackBackTrace(1, COUNT_OF(frames), frames, NULL), at = 0;
  while (at < count && !is_in(frames[at], "ntdll.dll"))
    at++;
  while (at < count && (is_in(frames[at], "ntdll.dll") || is_in(frames[at], "kernel32.dll") ||
                        is_in(frames[at], "quietus-probe.dll")))
    at++;
  return at < count && (is_in(frames[at], "ucrtbase.dll") || is_in(frames[at], "msvcrt.dll"));
}
#else
static bool came_through_c_runtime(void) { return true; }
#endif

__attribute__((destructor)) static void testify_to_library_destructor(void) {
  testify(came_through_c_runtime() ? "library destructor ran through the C runtime\n"
                                   : "library destructor ran directly\n");
}
