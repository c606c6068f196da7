#include "probe/events.h"
#include "probe/handles.windows.h"
#include "probe/imports.windows.h"
#include "probe/platform.h"
#include "probe/session.windows.h"

#include <signal.h>

/* Declares the original's pointer, and begins the replacement's definition. */
#define HOOK(type, convention, name, parameters)                                                   \
  static type(convention *real_##name) parameters;                                                 \
  static type convention hook_##name parameters

static bool recording(void) { return probe_given_orders->mode >= PROBE_AUDIT; }

/* The place in the status that says so, or NULL. */
static probe_waiter *show_waiting(bool forever, HANDLE unexamined) {
  uint32_t id = GetCurrentThreadId();
  for (uint32_t i = 0; forever && i < PROBE_MAX_WAITERS; i++) {
    probe_waiter *place = &quietus_probe_status.waiters[(id / 4 + i) % PROBE_MAX_WAITERS];
    uint32_t vacant = 0;
    if (atomic_compare_exchange_strong(&place->thread, &vacant, id)) {
      place->unexamined_handle = (uint32_t)(uintptr_t)unexamined;
      return place;
    }
  }
  return NULL;
}

static void show_running(probe_waiter *place) {
  if (place)
    atomic_store(&place->thread, 0);
}

/* ---- Locks ---- */

#define LOCK(name, call)                                                                           \
  HOOK(void, WINAPI, name, (void *lock)) {                                                         \
    probe_scope scope = probe_lock_begin(call, lock);                                              \
    real_##name(lock);                                                                             \
    probe_lock_end(scope, true);                                                                   \
  }
#define SCOPED(type, convention, name, begin, acquired)                                            \
  HOOK(type, convention, name, (void *object)) {                                                   \
    probe_scope scope = begin;                                                                     \
    type result = real_##name(object);                                                             \
    probe_lock_end(scope, acquired);                                                               \
    return result;                                                                                 \
  }
#define NOTED(name, note)                                                                          \
  HOOK(void, WINAPI, name, (void *object)) {                                                       \
    note;                                                                                          \
    real_##name(object);                                                                           \
  }
#define PTHREAD_LOCK(name, call) SCOPED(int, , name, probe_lock_begin(call, object), result == 0)
#define PTHREAD_TRY(name, call) SCOPED(int, , name, probe_attempt_begin(call, object), result == 0)
#define PTHREAD_NOTED(name, note) SCOPED(int, , name, (note, probe_opaque_begin()), false)

LOCK(EnterCriticalSection, CALL_CRITICAL_SECTION)
LOCK(AcquireSRWLockExclusive, CALL_SRW_LOCK)
LOCK(AcquireSRWLockShared, CALL_SRW_LOCK)
SCOPED(BOOL, WINAPI, TryEnterCriticalSection, probe_attempt_begin(CALL_CRITICAL_SECTION, object),
       result)
SCOPED(BOOLEAN, WINAPI, TryAcquireSRWLockExclusive, probe_attempt_begin(CALL_SRW_LOCK, object),
       result)
SCOPED(BOOLEAN, WINAPI, TryAcquireSRWLockShared, probe_attempt_begin(CALL_SRW_LOCK, object), result)
SCOPED(BOOL, WINAPI, HeapLock, probe_lock_begin(CALL_HEAP_LOCK, object), result)
SCOPED(BOOL, WINAPI, HeapUnlock, (probe_unlocking(object), probe_opaque_begin()), false)
NOTED(LeaveCriticalSection, probe_unlocking(object))
NOTED(ReleaseSRWLockExclusive, probe_unlocking(object))
NOTED(ReleaseSRWLockShared, probe_unlocking(object))
NOTED(DeleteCriticalSection, probe_destroying(CALL_DESTROY_LOCK, object))
PTHREAD_LOCK(pthread_mutex_lock, CALL_MUTEX)
PTHREAD_LOCK(pthread_rwlock_rdlock, CALL_RWLOCK)
PTHREAD_LOCK(pthread_rwlock_wrlock, CALL_RWLOCK)
PTHREAD_LOCK(pthread_spin_lock, CALL_SPIN_LOCK)
PTHREAD_TRY(pthread_mutex_trylock, CALL_MUTEX)
PTHREAD_TRY(pthread_rwlock_tryrdlock, CALL_RWLOCK)
PTHREAD_TRY(pthread_rwlock_trywrlock, CALL_RWLOCK)
PTHREAD_TRY(pthread_spin_trylock, CALL_SPIN_LOCK)
PTHREAD_NOTED(pthread_mutex_unlock, probe_unlocking(object))
PTHREAD_NOTED(pthread_rwlock_unlock, probe_unlocking(object))
PTHREAD_NOTED(pthread_spin_unlock, probe_unlocking(object))
PTHREAD_NOTED(pthread_mutex_destroy, probe_destroying(CALL_DESTROY_LOCK, object))
PTHREAD_NOTED(pthread_rwlock_destroy, probe_destroying(CALL_DESTROY_LOCK, object))
PTHREAD_NOTED(pthread_cond_destroy, probe_destroying(CALL_DESTROY_CONDITION, object))

/* ---- Signals and waits ---- */

#define WAKE(name) NOTED(name, probe_lock_end(probe_signal_begin(object), false))

WAKE(WakeConditionVariable)
WAKE(WakeAllConditionVariable)
WAKE(WakeByAddressSingle)
WAKE(WakeByAddressAll)
SCOPED(BOOL, WINAPI, SetEvent, probe_signal_begin(object), false)
SCOPED(int, , pthread_cond_signal, probe_signal_begin(object), false)
SCOPED(int, , pthread_cond_broadcast, probe_signal_begin(object), false)
SCOPED(int, , sem_post, probe_signal_begin(object), false)

HOOK(BOOL, WINAPI, ReleaseSemaphore, (HANDLE semaphore, LONG count, LONG *previous)) {
  probe_lock_end(probe_signal_begin(semaphore), false);
  return real_ReleaseSemaphore(semaphore, count, previous);
}

#define WAIT(type, convention, name, parameters, arguments, call, mutex, mutex_call, forever)      \
  HOOK(type, convention, name, parameters) {                                                       \
    probe_scope scope = probe_wait_begin(call, object, mutex, forever);                            \
    probe_waiter *shown = show_waiting(forever, NULL);                                             \
    type result = real_##name arguments;                                                           \
    show_running(shown);                                                                           \
    probe_wait_end(scope, mutex_call, mutex);                                                      \
    return result;                                                                                 \
  }

WAIT(BOOL, WINAPI, SleepConditionVariableCS, (void *object, void *mutex, DWORD timeout),
     (object, mutex, timeout), CALL_WAIT_CONDITION, mutex, CALL_CRITICAL_SECTION,
     timeout == INFINITE)
WAIT(BOOL, WINAPI, SleepConditionVariableSRW,
     (void *object, void *mutex, DWORD timeout, ULONG flags), (object, mutex, timeout, flags),
     CALL_WAIT_CONDITION, mutex, CALL_SRW_LOCK, timeout == INFINITE)
WAIT(BOOL, WINAPI, WaitOnAddress, (void *object, void *unwanted, SIZE_T size, DWORD timeout),
     (object, unwanted, size, timeout), CALL_WAIT_ADDRESS, NULL, CALL_MUTEX, timeout == INFINITE)
WAIT(int, , pthread_cond_wait, (void *object, void *mutex), (object, mutex), CALL_WAIT_CONDITION,
     mutex, CALL_MUTEX, true)
WAIT(int, , pthread_cond_timedwait, (void *object, void *mutex, const void *until),
     (object, mutex, until), CALL_WAIT_CONDITION, mutex, CALL_MUTEX, false)
WAIT(int, , sem_wait, (void *object), (object), CALL_WAIT_SEMAPHORE, NULL, CALL_MUTEX, true)

typedef struct handle_wait {
  probe_scope scope;
  probe_waiter *shown;
} handle_wait;

/* Examining a handle costs system calls, so a single one is left for the runner to examine. */
static handle_wait begin_handle_wait(DWORD count, const HANDLE *objects, DWORD timeout) {
  bool forever = timeout == INFINITE && count && objects;
  DWORD callers_error = GetLastError();
  bool exiting = quietus_probe_status.phase != PHASE_RUNNING || platform_is_detaching();
  bool local = forever && (recording() || (exiting && count > 1));
  bool unshared = local;
  for (DWORD i = 0; local && i < count; i++) {
    probe_signal signal = probe_examine_signal(objects[i]);
    unshared = unshared && signal.is_unnamed && signal.handle_count == 1;
    local = signal.is_unnamed && (signal.handle_count == 1 || !signal.is_inheritable);
  }
  SetLastError(callers_error);
  return (handle_wait){
      local ? probe_wait_begin(CALL_WAIT_HANDLE, objects[0], NULL, true)
            : (probe_scope){NULL, NULL},
      show_waiting(unshared || (forever && count == 1), forever && count == 1 ? objects[0] : NULL)};
}

static DWORD end_handle_wait(handle_wait wait, DWORD count, const HANDLE *objects, BOOL all,
                             DWORD result) {
  DWORD waits_error = GetLastError();
  show_running(wait.shown);
  probe_wait_end(wait.scope, CALL_MUTEX, NULL);
  for (DWORD i = 0; recording() && !wait.scope.thread && result < count && i < count; i++) {
    DWORD thread = all || i == result ? GetThreadId(objects[i]) : 0;
    if (thread && !platform_is_detaching())
      probe_thread_joined(thread);
  }
  SetLastError(waits_error);
  return result;
}

HOOK(DWORD, WINAPI, WaitForSingleObject, (HANDLE object, DWORD timeout)) {
  handle_wait wait = begin_handle_wait(1, &object, timeout);
  return end_handle_wait(wait, 1, &object, TRUE, real_WaitForSingleObject(object, timeout));
}

HOOK(DWORD, WINAPI, WaitForSingleObjectEx, (HANDLE object, DWORD timeout, BOOL alertable)) {
  /* An alertable wait ends when I/O completes. */
  handle_wait wait = begin_handle_wait(1, &object, alertable ? 0 : timeout);
  return end_handle_wait(wait, 1, &object, TRUE,
                         real_WaitForSingleObjectEx(object, timeout, alertable));
}

HOOK(DWORD, WINAPI, WaitForMultipleObjects,
     (DWORD count, const HANDLE *objects, BOOL all, DWORD timeout)) {
  handle_wait wait = begin_handle_wait(count, objects, timeout);
  return end_handle_wait(wait, count, objects, all,
                         real_WaitForMultipleObjects(count, objects, all, timeout));
}

HOOK(void, WINAPI, Sleep, (DWORD duration)) {
  if (quietus_probe_status.exiting_thread == GetCurrentThreadId())
    quietus_probe_status.yielding_thread = duration ? 0 : GetCurrentThreadId();
  probe_waiter *shown = show_waiting(duration == INFINITE, NULL);
  real_Sleep(duration);
  show_running(shown);
}

HOOK(BOOL, WINAPI, ReadFile,
     (HANDLE file, void *bytes, DWORD size, DWORD *read, OVERLAPPED *async)) {
  if (probe_holds_locks() && !async && GetFileType(file) != FILE_TYPE_DISK)
    probe_reading();
  return real_ReadFile(file, bytes, size, read, async);
}

/* ---- The heap ---- */

HOOK(void *, WINAPI, HeapAlloc, (HANDLE heap, DWORD flags, SIZE_T size)) {
  probe_heap(CALL_ALLOCATE, heap);
  return real_HeapAlloc(heap, flags, size);
}

HOOK(void *, WINAPI, HeapReAlloc, (HANDLE heap, DWORD flags, void *block, SIZE_T size)) {
  probe_heap(CALL_REALLOCATE, heap);
  return real_HeapReAlloc(heap, flags, block, size);
}

HOOK(BOOL, WINAPI, HeapFree, (HANDLE heap, DWORD flags, void *block)) {
  if (block)
    probe_heap(CALL_FREE, heap);
  SIZE_T size = block && probe_in_handlers() ? HeapSize(heap, 0, block) : (SIZE_T)-1;
  if (size != (SIZE_T)-1)
    probe_freeing(block, size);
  return real_HeapFree(heap, flags, block);
}

/* ---- Threads, children and late binding ---- */

HOOK(HANDLE, WINAPI, CreateThread,
     (void *security, SIZE_T stack, void *start, void *argument, DWORD flags, DWORD *id)) {
  uint64_t when = probe_now();
  HANDLE thread = real_CreateThread(security, stack, start, argument, flags, id);
  if (thread)
    probe_thread_created(GetThreadId(thread), when);
  return thread;
}

/* A runner below `quietus run` gives its programs a probe of their own. */
static bool is_a_runner(void) {
  static const wchar_t name[] = L"\\quietus-runner.exe";
  enum { NAME_LENGTH = sizeof name / sizeof *name - 1 };
  wchar_t path[1024];
  DWORD length = GetModuleFileNameW(NULL, path, sizeof path / sizeof *path);
  return length >= NAME_LENGTH && CompareStringOrdinal(path + length - NAME_LENGTH, NAME_LENGTH,
                                                       name, NAME_LENGTH, TRUE) == CSTR_EQUAL;
}

static BOOL follow(BOOL created, DWORD flags, const PROCESS_INFORMATION *child) {
  DWORD creations_error = GetLastError();
  /* Wine starts a Unix program too, but has no handle for it. */
  if (created && !child->hProcess)
    probe_host_child_started();
  else if (created && !(flags & (DEBUG_PROCESS | DEBUG_ONLY_THIS_PROCESS)) && !is_a_runner())
    probe_inject(child, probe_given_orders, NULL);
  if (created && !(flags & CREATE_SUSPENDED))
    ResumeThread(child->hThread);
  SetLastError(creations_error);
  return created;
}

/* The job that holds a cycle lets nothing leave, and the program should not fail for that. */
static bool should_stay_in_job(DWORD *flags) {
  bool was_refused = (*flags & CREATE_BREAKAWAY_FROM_JOB) && GetLastError() == ERROR_ACCESS_DENIED;
  *flags &= ~(DWORD)CREATE_BREAKAWAY_FROM_JOB;
  return was_refused;
}

#define CREATE_PROCESS(name)                                                                       \
  HOOK(BOOL, WINAPI, name,                                                                         \
       (const void *program, void *line, void *security, void *thread_security, BOOL inherit,      \
        DWORD flags, void *environment, const void *directory, void *startup,                      \
        PROCESS_INFORMATION *child)) {                                                             \
    BOOL created;                                                                                  \
    while (!(created =                                                                             \
                 real_##name(program, line, security, thread_security, inherit,                    \
                             flags | CREATE_SUSPENDED, environment, directory, startup, child)) && \
           should_stay_in_job(&flags))                                                             \
      continue;                                                                                    \
    return follow(created, flags, child);                                                          \
  }

CREATE_PROCESS(CreateProcessA)
CREATE_PROCESS(CreateProcessW)

/* Delay-loaded imports are bound through this. */
HOOK(quietus__function, WINAPI, GetProcAddress, (HMODULE module, const char *name)) {
  return probe_redirect(real_GetProcAddress(module, name));
}

/* ---- Interrupts, whose handlers can end a wait ---- */

HOOK(BOOL, WINAPI, SetConsoleCtrlHandler, (PHANDLER_ROUTINE handler, BOOL adding)) {
  quietus_probe_status.handles_interrupts |= handler && adding;
  return real_SetConsoleCtrlHandler(handler, adding);
}

typedef void (*signal_handler)(int);

#define SIGNAL(name)                                                                               \
  HOOK(signal_handler, , name, (int number, signal_handler handler)) {                             \
    quietus_probe_status.handles_interrupts |=                                                     \
        (number == SIGINT || number == SIGBREAK) && handler != SIG_DFL && handler != SIG_IGN;      \
    return real_##name(number, handler);                                                           \
  }

SIGNAL(ucrt_signal)
SIGNAL(msvcrt_signal)

/* ---- The ways out ---- */

static void note_exit(probe_call call, DWORD code, exit_phase phase) {
  probe_await_crashes();
  probe_exiting(call, (int32_t)code, phase);
  /* _exit runs no handlers, but can stick in the C runtime all the same. */
  phase = phase == PHASE_RUNNING ? PHASE_HANDLERS : phase;
  if (phase > (exit_phase)quietus_probe_status.phase && !platform_is_detaching()) {
    quietus_probe_status.exit_code = code;
    quietus_probe_status.exiting_thread = GetCurrentThreadId();
    quietus_probe_status.phase = phase;
  }
}

HOOK(void, WINAPI, ExitProcess, (UINT code)) {
  note_exit(CALL_EXIT_PROCESS, code, PHASE_LAST_CALL);
  if (probe_given_orders->lists_streams && !platform_is_detaching())
    probe_list_streams();
  real_ExitProcess(code);
}

HOOK(BOOL, WINAPI, TerminateProcess, (HANDLE process, UINT code)) {
  if (process == GetCurrentProcess() || GetProcessId(process) == GetCurrentProcessId()) {
    note_exit(CALL_TERMINATE_PROCESS, code, PHASE_LAST_CALL);
    probe_dropping_streams(CALL_TERMINATE_PROCESS);
    probe_report_exit();
  }
  return real_TerminateProcess(process, code);
}

#define ENDING(name, call, phase)                                                                  \
  HOOK(void, , name, (int code)) {                                                                 \
    note_exit(call, (DWORD)code, phase);                                                           \
    real_##name(code);                                                                             \
  }
/* abort ends in exit code 3 on some C runtimes, which looks like no crash at all. */
#define ABORT(name)                                                                                \
  HOOK(void, , name, (void)) {                                                                     \
    CONTEXT context;                                                                               \
    RtlCaptureContext(&context);                                                                   \
    probe_report_crash(0, &context);                                                               \
    real_##name();                                                                                 \
  }

ENDING(ucrt_exit, CALL_EXIT, PHASE_HANDLERS)
ENDING(ucrt_quick_exit, CALL_QUICK_EXIT, PHASE_HANDLERS)
ENDING(ucrt__exit, CALL_UNDERSCORE_EXIT, PHASE_RUNNING)
ENDING(ucrt__Exit, CALL_UNDERSCORE_EXIT, PHASE_RUNNING)
ENDING(msvcrt_exit, CALL_EXIT, PHASE_HANDLERS)
ENDING(msvcrt__exit, CALL_UNDERSCORE_EXIT, PHASE_RUNNING)
ABORT(ucrt_abort)
ABORT(msvcrt_abort)

#define ENTRY(library, prefix, name, mode)                                                         \
  {library, #name, PROBE_##mode, (quietus__function)hook_##prefix##name,                           \
   (void *)&real_##prefix##name}
#define SYSTEM(name, mode) ENTRY(NULL, , name, mode)
#define PTHREADS(name) ENTRY("libwinpthread-1.dll", , name, AUDIT)
#define UCRT(name, mode) ENTRY("ucrtbase.dll", ucrt_, name, mode)
#define MSVCRT(name, mode) ENTRY("msvcrt.dll", msvcrt_, name, mode)

static const probe_hook hooks[] = {
    SYSTEM(CreateProcessA, CRASHES),
    SYSTEM(CreateProcessW, CRASHES),
    SYSTEM(GetProcAddress, CRASHES),
    SYSTEM(ExitProcess, CRASHES),
    SYSTEM(WaitForSingleObject, CRASHES),
    SYSTEM(WaitForSingleObjectEx, CRASHES),
    SYSTEM(WaitForMultipleObjects, CRASHES),
    SYSTEM(SleepConditionVariableCS, CRASHES),
    SYSTEM(SleepConditionVariableSRW, CRASHES),
    SYSTEM(WaitOnAddress, CRASHES),
    SYSTEM(Sleep, CRASHES),
    SYSTEM(SetConsoleCtrlHandler, CRASHES),
    UCRT(signal, CRASHES),
    MSVCRT(signal, CRASHES),
    UCRT(exit, CRASHES),
    UCRT(quick_exit, CRASHES),
    MSVCRT(exit, CRASHES),
    UCRT(abort, CRASHES),
    MSVCRT(abort, CRASHES),
    UCRT(_exit, CRASHES),
    UCRT(_Exit, CRASHES),
    MSVCRT(_exit, CRASHES),
    SYSTEM(TerminateProcess, CRASHES),
    SYSTEM(CreateThread, AUDIT),
    SYSTEM(ReadFile, AUDIT),
    SYSTEM(HeapAlloc, AUDIT),
    SYSTEM(HeapReAlloc, AUDIT),
    SYSTEM(HeapFree, AUDIT),
    SYSTEM(HeapLock, AUDIT),
    SYSTEM(HeapUnlock, AUDIT),
    SYSTEM(EnterCriticalSection, AUDIT),
    SYSTEM(TryEnterCriticalSection, AUDIT),
    SYSTEM(LeaveCriticalSection, AUDIT),
    SYSTEM(DeleteCriticalSection, AUDIT),
    SYSTEM(AcquireSRWLockExclusive, AUDIT),
    SYSTEM(AcquireSRWLockShared, AUDIT),
    SYSTEM(TryAcquireSRWLockExclusive, AUDIT),
    SYSTEM(TryAcquireSRWLockShared, AUDIT),
    SYSTEM(ReleaseSRWLockExclusive, AUDIT),
    SYSTEM(ReleaseSRWLockShared, AUDIT),
    SYSTEM(WakeConditionVariable, AUDIT),
    SYSTEM(WakeAllConditionVariable, AUDIT),
    SYSTEM(WakeByAddressSingle, AUDIT),
    SYSTEM(WakeByAddressAll, AUDIT),
    SYSTEM(SetEvent, AUDIT),
    SYSTEM(ReleaseSemaphore, AUDIT),
    PTHREADS(pthread_mutex_lock),
    PTHREADS(pthread_mutex_trylock),
    PTHREADS(pthread_mutex_unlock),
    PTHREADS(pthread_mutex_destroy),
    PTHREADS(pthread_rwlock_rdlock),
    PTHREADS(pthread_rwlock_wrlock),
    PTHREADS(pthread_rwlock_tryrdlock),
    PTHREADS(pthread_rwlock_trywrlock),
    PTHREADS(pthread_rwlock_unlock),
    PTHREADS(pthread_rwlock_destroy),
    PTHREADS(pthread_spin_lock),
    PTHREADS(pthread_spin_trylock),
    PTHREADS(pthread_spin_unlock),
    PTHREADS(pthread_cond_wait),
    PTHREADS(pthread_cond_timedwait),
    PTHREADS(pthread_cond_signal),
    PTHREADS(pthread_cond_broadcast),
    PTHREADS(pthread_cond_destroy),
    PTHREADS(sem_wait),
    PTHREADS(sem_post),
};

void probe_hook_everything(probe_mode mode) {
  probe_install_hooks(hooks, sizeof hooks / sizeof *hooks, mode);
}
