/* Waits on a condition variable that count as blocked, and that stop for an exit without the lock.
 * Each takes and returns what the call that it replaces does. <quietus/quietus.h> leaves this
 * header out, since it includes the system's. */
#ifndef QUIETUS_WAITS_H
#define QUIETUS_WAITS_H

#include <quietus/threads.h>

#if !defined(_WIN32)
#define QUIETUS_HAS_PTHREAD_WAITS
#elif defined(__MINGW32__) && defined(__has_include)
#if __has_include(<pthread.h>)
#define QUIETUS_HAS_PTHREAD_WAITS
#endif
#endif

#ifdef QUIETUS_HAS_PTHREAD_WAITS
#include <pthread.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier)
static inline int quietus__end_cond_wait(pthread_mutex_t *mutex, int error) {
  if (!quietus_blocking_try_end()) {
    pthread_mutex_unlock(mutex);
    quietus_blocking_end();
    pthread_mutex_lock(mutex);
  }
  return error;
}

static inline int quietus_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
  quietus_blocking_begin();
  return quietus__end_cond_wait(mutex, pthread_cond_wait(condition, mutex));
}

static inline int quietus_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                         const struct timespec *until) {
  quietus_blocking_begin();
  return quietus__end_cond_wait(mutex, pthread_cond_timedwait(condition, mutex, until));
}
#endif

#ifdef _WIN32
#include <windows.h>

/* SleepConditionVariableCS. */
static inline BOOL quietus_sleep_condition_cs(CONDITION_VARIABLE *condition, CRITICAL_SECTION *lock,
                                              DWORD timeout_ms) {
  quietus_blocking_begin();
  BOOL was_woken = SleepConditionVariableCS(condition, lock, timeout_ms);
  DWORD error = GetLastError();
  if (!quietus_blocking_try_end()) {
    LeaveCriticalSection(lock);
    quietus_blocking_end();
    EnterCriticalSection(lock);
  }
  SetLastError(error);
  return was_woken;
}

/* SleepConditionVariableSRW. */
static inline BOOL quietus_sleep_condition_srw(CONDITION_VARIABLE *condition, SRWLOCK *lock,
                                               DWORD timeout_ms, ULONG flags) {
  bool is_shared = (flags & CONDITION_VARIABLE_LOCKMODE_SHARED) != 0;
  quietus_blocking_begin();
  BOOL was_woken = SleepConditionVariableSRW(condition, lock, timeout_ms, flags);
  DWORD error = GetLastError();
  if (!quietus_blocking_try_end()) {
    (is_shared ? ReleaseSRWLockShared : ReleaseSRWLockExclusive)(lock);
    quietus_blocking_end();
    (is_shared ? AcquireSRWLockShared : AcquireSRWLockExclusive)(lock);
  }
  SetLastError(error);
  return was_woken;
}
#endif

#endif
