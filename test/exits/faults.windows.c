/* Makes the Nth call of the system on the way out fail, by rewriting this program's imports. On
 * Linux strace does the same from outside. */
#include "cases.h"

static atomic_long countdown;

static bool is_due(const char *name) {
  if (atomic_fetch_sub(&countdown, 1) != 1)
    return false;
  testify(name);
  SetLastError(ERROR_NO_SYSTEM_RESOURCES);
  return true;
}

/* On x64 every one of these takes its arguments alike. */
typedef UINT_PTR (*any_call)(UINT_PTR, UINT_PTR, UINT_PTR, UINT_PTR, UINT_PTR, UINT_PTR);

#define CALLS(X)                                                                                   \
  X(CreateThread, 0)                                                                               \
  X(OpenThread, 0)                                                                                 \
  X(GetThreadContext, 0)                                                                           \
  X(GetThreadId, 0)                                                                                \
  X(CloseHandle, 0)                                                                                \
  X(GetFileType, 0)                                                                                \
  X(GetStdHandle, ~0U)                                                                             \
  X(SetEvent, 0)                                                                                   \
  X(WaitForSingleObject, WAIT_FAILED)                                                              \
  X(TerminateProcess, 0)

#define DEFINE(name, failure)                                                                      \
  static any_call real_##name;                                                                     \
  static UINT_PTR failing_##name(UINT_PTR a, UINT_PTR b, UINT_PTR c, UINT_PTR d, UINT_PTR e,       \
                                 UINT_PTR f) {                                                     \
    static atomic_bool inside;                                                                     \
    bool due = !atomic_exchange(&inside, true) && is_due("injected into " #name "\n");             \
    atomic_store(&inside, false);                                                                  \
    return due ? (failure) : real_##name(a, b, c, d, e, f);                                        \
  }                                                                                                \
  extern any_call __imp_##name; /* NOLINT(bugprone-reserved-identifier) */
CALLS(DEFINE)

static void replace(any_call *slot, any_call *real, any_call failing) {
  DWORD protection;
  VirtualProtect((void *)slot, sizeof *slot, PAGE_READWRITE, &protection);
  *real = *slot;
  *slot = failing;
}

void fail_one_call(void) {
  static char text[] = " hook";
  quietus_configure(&(quietus_options){.deadline_ms = 1000});
  quietus_add_hook("print", print_hook, text);
  new_pool(3);
#define REPLACE(name, failure) replace(&__imp_##name, &real_##name, failing_##name);
  CALLS(REPLACE)
  atomic_store(&countdown, strtol(argument, NULL, 10));
}

static UINT_PTR return_zero(void) { return 0; }

// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern any_call __imp_GetProcessAffinityMask, __imp_GetActiveProcessorCount;

void report_no_processors(void) {
  any_call real, nothing = (any_call)(void (*)(void))return_zero;
  replace(&__imp_GetProcessAffinityMask, &real, nothing);
  replace(&__imp_GetActiveProcessorCount, &real, nothing);
}
