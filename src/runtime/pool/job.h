/* A job is a parallel-for or a group. It is listed in its pool while it has work to hand out, and
 * workers attach to it and take from it until it runs dry. The thread that waits for a job works on
 * that job alone, so it never finds itself inside unrelated work. Lock order: the list of pools, a
 * pool, a group's lanes. */
#ifndef QUIETUS_RUNTIME_POOL_JOB_H
#define QUIETUS_RUNTIME_POOL_JOB_H

#include "os/thread.h"
#include "runtime/exit/state.h"
#include "runtime/threads/lock.h"
#include "runtime/threads/parking.h"

#include <quietus/pool.h>

/* Data that different threads write is kept a cache line apart. A loop's shares and a group's lanes
 * give each thread a line of its own, up to this many. */
enum { QUIETUS__CACHE_LINE = 64, QUIETUS__MOST_LANES = 16 };

typedef struct quietus__job {
  struct quietus__job *next, **link; /* under the pool's lock; link is NULL when unlisted */
  /* Returns when the job has run dry or the helper has to stop; true asks for it to be unlisted. */
  bool (*help)(struct quietus__job *job, quietus__thread *self);
  atomic_size_t attached; /* helpers that may still touch the job; raised under the lock */
  _Atomic(quietus__thread *) waiter; /* set under the lock */
  bool is_group, must_finish;
  atomic_bool holds_up_task; /* its waiter is inside a needed task */
  atomic_bool is_suspended;  /* part of it has agreed to stop for the exit */
  atomic_bool is_abandoned;  /* part of it will never finish */
} quietus__job;

typedef struct quietus__worker {
  quietus_pool *pool;
  quietus__thread *thread;
  quietus__os_thread os;
  struct quietus__worker *next_idle; /* under the pool's lock, like the next */
  bool is_idle;
  atomic_bool is_helping, is_dismissed;
} quietus__worker;

/* Every pool in the process. The calls come first, since the exit's state points to them. */
typedef struct quietus__pool_list {
  quietus__pool_calls calls;
  atomic_long owed_tasks; /* the must-finish tasks that are queued */
  /* The exit's own: how many of those it found, and when it began on ones that they had added. */
  long first_owed_tasks, owed_tasks_run;
  uint64_t added_tasks_began_us;
  quietus__lock lock;
  quietus_pool *first;
} quietus__pool_list;

struct quietus_pool {
  quietus__registry *threads;
  quietus__pool_list *list;
  quietus_pool *next;
  size_t stack_size;
  quietus__name name;
  unsigned thread_count, lane_count, worker_count;
  atomic_bool lacks_workers; /* a fork has left them behind */
  atomic_uint orphans;       /* workers still to end after a destroy that could not join them */

  char apart[QUIETUS__CACHE_LINE];
  quietus__lock lock;
  quietus__job *oldest, **end; /* helpers take the oldest, which is the outermost and largest */
  quietus__worker *idle;       /* the latest first, since it may not have fallen asleep yet */
  quietus__worker workers[];
};

/* The same each time, and shared with few other threads. */
static inline unsigned quietus__lane_of(const quietus_pool *pool, const quietus__thread *self) {
  return (unsigned)(self - atomic_load_explicit(&pool->threads->slots, memory_order_relaxed)) %
         pool->lane_count;
}

/* A successful exit lets such a job finish. */
static inline bool quietus__is_needed_job(quietus__job *job) {
  return atomic_load(&job->holds_up_task) && !atomic_load(&job->is_suspended);
}

/* Whether a thread should take no more of the job's work. */
static inline bool quietus__must_leave_job(quietus_pool *pool, quietus__thread *self,
                                           quietus__job *job) {
  return quietus__is_stopping(&pool->threads->stop) &&
         quietus__must_stop(self, quietus__is_needed_job(job));
}

/* Under the pool's lock. */
void quietus__list_job(quietus_pool *pool, quietus__job *job);
void quietus__unlist_job(quietus_pool *pool, quietus__job *job);
/* Unlocks the pool and wakes up to two idle workers. Each does the same when it attaches. */
void quietus__release_and_wake(quietus_pool *pool);
/* The job may be gone as soon as this has been called. */
void quietus__detach(quietus_pool *pool, quietus__job *job, bool unlist);

/* Counted as safe, until the thread's wakeup is poked. */
void quietus__sleep_until_poked(quietus__thread *self, quietus__activity activity);
/* Sleeps until `is_ready`; a safe point. If the job is abandoned during another thread's exit it
 * parks for good, and otherwise returns false. */
bool quietus__await_job(quietus__thread *self, quietus__job *job,
                        bool (*is_ready)(quietus__job *job));

#endif
