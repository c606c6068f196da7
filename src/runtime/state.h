/* The one exit state of a process. Every static copy of the library points at the same one, so
 * nothing that two copies must agree on lives anywhere else. Atomics are sequentially consistent
 * unless a line says otherwise. */
#ifndef QUIETUS_RUNTIME_STATE_H
#define QUIETUS_RUNTIME_STATE_H

#include "os/self.h"
#include "os/thread.h"
#include "os/wakeup.h"
#include "os/watchdog.h"

#include <quietus/quietus.h>

#define QUIETUS__MAX_COPIES 64

/* Held for a few instructions, and never across a safe point. */
typedef atomic_bool quietus__lock;

typedef enum quietus__activity {
  QUIETUS__VACANT,
  QUIETUS__RUNNING,
  QUIETUS__BLOCKED, /* safe, in somebody else's wait */
  QUIETUS__PARKED,  /* safe, on its own wakeup */
  QUIETUS__DETAINED /* stopped for good, but not at a safe point: it may hold a lock */
} quietus__activity;

/* What a running thread is doing decides how long an exit waits for it. */
typedef enum quietus__work {
  QUIETUS__OUR_CODE, /* it holds nothing for long and is about to reach a safe point */
  QUIETUS__DISCARDABLE_WORK,
  QUIETUS__NEEDED_WORK
} quietus__work;

typedef struct quietus__thread {
  /* The thread stores RUNNING and then reads the stop flag; a stopper stores the flag and then
   * reads this. One of the two therefore sees the other. */
  _Alignas(64) atomic_int activity;
  atomic_int work;
  atomic_uint regions; /* must-finish depth; pairs with regions_closed in the same way */
  _Atomic(const char *) task;
  _Atomic(const char *) region;
  atomic_ulong id; /* 0 until a worker has started */
  atomic_bool joined_at_exit;
  atomic_bool may_end;   /* a worker with nothing of the user's on its stack */
  atomic_bool dismissed; /* a worker that is to end instead of parking */
  quietus__wakeup wakeup;
  quietus__os_thread os;
  struct quietus__frame *frame; /* the pool work that it is inside; its own to touch */
  quietus__lock name_lock;
  char name[QUIETUS_NAME_SIZE];
} quietus__thread;

typedef struct quietus__hook_entry {
  quietus_hook hook;
  void *context;
  char name[QUIETUS_NAME_SIZE];
} quietus__hook_entry;

/* The copy that runs the exit: the executable's if it has one, since only that is sure to share
 * the executable's C runtime. */
typedef struct quietus__owner {
  void (*exit)(quietus_strategy strategy, int code);
  void (*proceed)(void);
  quietus_strategy strategy;
} quietus__owner;

typedef struct quietus__state {
  _Atomic(const quietus__owner *) owner;
  atomic_uint deadline_ms, grace_ms, must_finish_ms;
  bool tracing;

  atomic_int code;      /* the first failure */
  atomic_ulong exiting; /* the thread that runs the exit; elected by compare-and-swap */
  atomic_ulong pausing; /* the thread between quietus_quiesce and quietus_resume */
  atomic_bool regions_closed;
  atomic_bool joining;     /* the strategy is QUIETUS_JOIN */
  atomic_bool handed_over; /* the main thread is to carry on with the exit */
  atomic_bool delivering;
  quietus__wakeup progress;           /* a thread has stopped, for whoever waits for that */
  _Atomic(quietus__thread *) awaited; /* the only thread that need say so; NULL for all */
  atomic_uint processors;             /* 0 until a pool has asked */
  quietus__watchdog watchdog;

  quietus__lock flags_lock;
  unsigned copy_count;
  volatile int *stop_flags[QUIETUS__MAX_COPIES];

  quietus__lock hooks_lock;
  unsigned hook_count;
  quietus__hook_entry hooks[QUIETUS_MAX_HOOKS];

  /* Set by the first pool, so that a program without one links none of its code. */
  _Atomic(const struct quietus__pool_calls *) pool_calls;
  quietus__lock pools_lock;
  quietus_pool *pools;

  /* The functions are set on first use, for the same reason. */
  _Atomic(bool (*)(struct quietus__state *)) remove_files;
  quietus__lock files_lock;
  _Atomic(struct quietus__path *) temporary_files[QUIETUS_MAX_TEMPORARY_FILES];
  _Atomic(void (*)(int)) die_of_interrupt;
  atomic_int interrupt;                      /* the exit code that stands for it */
  _Atomic(void (*)(int code)) release_early; /* returns if it cannot */

  quietus__local self;
  atomic_uint thread_count; /* slots ever used */
  quietus__thread threads[QUIETUS_MAX_THREADS];
} quietus__state;

/* Copies share the state only if this is the same in both. Raise the number with any change to the
 * layout or the protocol of what they share, since padding can hide one from the size. */
#define QUIETUS__STATE_MARK (sizeof(quietus__state) + 1)

typedef struct quietus__pool_calls {
  /* Runs one queued must-finish task between the two calls; false if there was none. */
  bool (*run_owed_task)(void (*before)(const char *name), void (*after)(void));
  /* The thread will never return from the work that it is inside. */
  void (*abandon_frames)(quietus__thread *thread);
} quietus__pool_calls;

/* Loads the library first if a constructor got here before ours. */
quietus__state *quietus__process(void);

/* Every other thread has vanished, wherever it stood: after fork, or once ExitProcess has run. */
void quietus__survive(quietus__state *state);

void quietus__acquire_held(quietus__lock *lock);

static inline void quietus__acquire(quietus__lock *lock) {
  if (atomic_exchange_explicit(lock, true, memory_order_acquire))
    quietus__acquire_held(lock);
}

static inline void quietus__release(quietus__lock *lock) {
  atomic_store_explicit(lock, false, memory_order_release);
}

/* Those that are registered, if any. False if one could not be removed. */
bool quietus__remove_temporary_files(quietus__state *state);

/* Brings every copy's stop flag into line with `exiting` and `pausing`. */
void quietus__publish_stop(quietus__state *state);
bool quietus__is_exiting_thread(quietus__state *state);

static inline bool quietus__is_stopping(quietus__state *state) {
  return atomic_load(&state->exiting) || atomic_load(&state->pausing);
}

/* It runs on through a stop, because somebody is going to join it. */
static inline bool quietus__is_to_be_joined(quietus__state *state, quietus__thread *thread) {
  return atomic_load(&thread->dismissed) ||
         (atomic_load(&thread->joined_at_exit) && atomic_load(&state->joining));
}

/* Cuts at a character boundary. NULL copies as empty. */
void quietus__copy_name(char copy[QUIETUS_NAME_SIZE], const char *name);

#endif
