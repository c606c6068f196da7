/* How any thread takes part in an exit. Quietus never suspends or kills a thread: each one stops
 * itself at a safe point, where it holds no lock, and parks there. */
#ifndef QUIETUS_THREADS_H
#define QUIETUS_THREADS_H

#include <quietus/base.h>

#ifdef __cplusplus
extern "C" {
#endif

#define QUIETUS_MAX_THREADS 1024
#define QUIETUS_NAME_SIZE 48

typedef enum quietus_flag {
  /* Thread or task: its result does not matter, so even a successful exit gives it only the
   * grace. Anything else is needed: it gets the deadline, and missing that fails the exit. */
  QUIETUS_DISCARDABLE = 1,
  /* Task: it is a must-finish region, and an exit runs it even if it is still queued. */
  QUIETUS_MUST_FINISH = 2,
  /* Thread: a static destructor or atexit handler joins it, so QUIETUS_JOIN lets it run on. */
  QUIETUS_JOINED_AT_EXIT = 4
} quietus_flag;

/* Makes the calling thread known until it unregisters or ends. The name is copied; a second call
 * replaces the name and flags. Both calls are safe points. */
QUIETUS_API quietus_status quietus_thread_register(const char *name, unsigned flags);
QUIETUS_API void quietus_thread_unregister(void);

/* For quietus_safe_point alone. */
// NOLINTBEGIN(bugprone-reserved-identifier)
extern QUIETUS_API volatile int quietus__stop_requested;
QUIETUS_API void quietus__stop_here(void);
// NOLINTEND(bugprone-reserved-identifier)

/* Says that the thread holds no lock and may stop here: for good during an exit, or until
 * quietus_resume. Costs a load and a branch otherwise. */
static inline void quietus_safe_point(void) {
#if defined(__GNUC__)
  if (__builtin_expect(__atomic_load_n(&quietus__stop_requested, __ATOMIC_RELAXED), 0))
#else
  if (quietus__stop_requested)
#endif
    quietus__stop_here();
}

/* Around a wait during which a registered thread holds nothing; nobody waits for it meanwhile.
 * The end is a safe point. For condition variables, use <quietus/waits.h> or quietus.hpp. */
QUIETUS_API void quietus_blocking_begin(void);
QUIETUS_API void quietus_blocking_end(void);
/* The end of a wait that returns with a lock. False means that the thread has to stop: release the
 * lock, call quietus_blocking_end, and take it again. */
QUIETUS_API bool quietus_blocking_try_end(void);

/* Around work that an exit must not cut, such as committing an output file. Regions nest, cover
 * the pool work that they start, and ignore safe points. One that outlasts must_finish_ms fails
 * the exit. A thread that calls exit gives up its own. Once an exit has stopped waiting for
 * threads, the begin call parks instead. The name is copied. */
QUIETUS_API quietus_status quietus_must_finish_begin(const char *name);
QUIETUS_API void quietus_must_finish_end(void);

typedef struct quietus_straggler {
  unsigned long thread_id; /* the operating system's */
  char thread[QUIETUS_NAME_SIZE];
  char task[QUIETUS_NAME_SIZE]; /* empty outside a task or region */
} quietus_straggler;

#define QUIETUS_MAX_STRAGGLERS 8

typedef struct quietus_quiesce_report {
  size_t count; /* of all that did not stop, even past the end of the array */
  quietus_straggler stragglers[QUIETUS_MAX_STRAGGLERS];
} quietus_quiesce_report;

/* Stops every other known thread at a safe point, until this thread calls quietus_resume. After
 * timeout_ms (0 means deadline_ms) it lets them all go again, names the rest in the report, which
 * may be NULL, and returns QUIETUS_TIMED_OUT. The call is a safe point: a second caller waits
 * there for its turn. Calling it twice from one thread is QUIETUS_INVALID_STATE. */
QUIETUS_API quietus_status quietus_quiesce(unsigned timeout_ms, quietus_quiesce_report *report);
QUIETUS_API quietus_status quietus_resume(void);

#ifdef __cplusplus
}
#endif

#endif
