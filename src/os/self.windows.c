#include "os/self.h"

#include <windows.h>

static const quietus__local *opened;
static void (*on_thread_end)(void *value);

quietus__thread_id quietus__self_id(void) { return GetCurrentThreadId(); }

static void NTAPI fiber_ended(void *value) {
  /* DeleteFiber calls this too, on whichever thread deletes the fiber. */
  if (value && value == quietus__local_get(opened))
    on_thread_end(value);
}

void quietus__local_open(quietus__local *local, void (*at_thread_end)(void *value)) {
  opened = local;
  on_thread_end = at_thread_end;
  local->key = TlsAlloc();
  local->end_key = FlsAlloc(fiber_ended);
  local->usable = local->key != TLS_OUT_OF_INDEXES && local->end_key != FLS_OUT_OF_INDEXES;
}

void *quietus__local_get(const quietus__local *local) {
  /* TlsGetValue clears the last error, which a safe point's caller may not have read yet. */
  DWORD callers_error = GetLastError();
  void *value = local->usable ? TlsGetValue(local->key) : NULL;
  SetLastError(callers_error);
  return value;
}

bool quietus__local_set(const quietus__local *local, void *value) {
  return local->usable && FlsSetValue(local->end_key, value) && TlsSetValue(local->key, value);
}

/* No call on the Windows exit path is a winpthreads cancellation point. */
void quietus__refuse_cancellation(void) {}
