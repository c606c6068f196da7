/* What the pool's files share. A job is a parallel-for or a group. It is listed on one of its
 * pool's stands while it has work to hand out; workers attach to a listed job and take from it
 * until it runs dry. Each thread lists on a stand of its own, so a loop that nobody joins costs no
 * shared cache line. The thread that waits for a job works on that job alone, so it never finds
 * itself inside unrelated work. Lock order: the list of pools, a stand, a group's lanes. The pool's
 * own lock is taken alone. */
#ifndef QUIETUS_RUNTIME_POOL_JOB_H
#define QUIETUS_RUNTIME_POOL_JOB_H

#include "runtime/parking.h"

/* Data that different threads write is kept this far apart. */
#define QUIETUS__CACHE_LINE 64

enum { QUIETUS__MOST_STANDS = 16 };

typedef struct quietus__job {
  struct quietus__job *next, **link; /* under the stand's lock; link is NULL when unlisted */
  /* Returns when the job has run dry or the helper has to stop; true asks for it to be unlisted. */
  bool (*help)(struct quietus__job *job, quietus__thread *self, unsigned seat);
  atomic_size_t attached; /* helpers that may still touch the job; raised under the lock */
  _Atomic(quietus__thread *) waiter; /* a group's is set under the lock */
  bool is_group;
  atomic_bool abandoned; /* part of it called exit, so it will never finish */
} quietus__job;

typedef struct quietus__stand {
  char apart[QUIETUS__CACHE_LINE];
  quietus__lock lock;
  /* Odd while there are jobs, and new each time that begins. Its writer then reads wants_waking,
   * whose writer then reads this: one of the two sees the other. */
  atomic_uint offer;
  quietus__job *oldest, **end; /* helpers take the oldest, which is the outermost and largest */
} quietus__stand;

/* One piece of the user's work on a thread's stack. */
typedef struct quietus__frame {
  struct quietus__frame *outer;
  quietus__job *job;
  const char *outer_task;
  int outer_work;
  bool in_region;
} quietus__frame;

typedef struct quietus__worker {
  char apart[QUIETUS__CACHE_LINE];
  quietus_pool *pool;
  quietus__thread *thread;
  struct quietus__worker *next_sleeper; /* under the pool's lock, like the next three */
  atomic_bool asleep;
  bool has_processor; /* false if it is awake although the processors are all taken */
  bool is_called_up;  /* by a reserve that has seen the job last, so it need not see that too */
  bool is_ours_to_join;
} quietus__worker;

struct quietus_pool {
  quietus__state *state;
  quietus_pool *next;
  unsigned worker_count;
  unsigned processors; /* that its threads can use at once */
  unsigned stand_mask;
  atomic_uint orphans;      /* workers still to end after a destroy that could not join them */
  atomic_bool wants_waking; /* a sleeping worker would be of use for a new job */

  char apart[QUIETUS__CACHE_LINE];
  quietus__lock lock;
  quietus__worker *sleepers;
  /* Workers that will look at the stands without being woken, indexed by has_processor. */
  unsigned watchers[2];
  unsigned free_processors;

  quietus__stand stands[QUIETUS__MOST_STANDS];
  quietus__worker workers[];
};

/* A small number, the same each time, that few other threads share. */
static inline size_t quietus__place_of(const quietus_pool *pool, const quietus__thread *self) {
  return (size_t)(self - pool->state->threads);
}

static inline quietus__stand *quietus__stand_of(quietus_pool *pool, const quietus__thread *self) {
  return &pool->stands[quietus__place_of(pool, self) & pool->stand_mask];
}

/* Under the stand's lock. */
void quietus__list_job(quietus__stand *stand, quietus__job *job);
void quietus__unlist_job(quietus__stand *stand, quietus__job *job);

/* Unlocks the pool. If a job is listed and no worker watches, it wakes one or two, and each of
 * those does the same when it attaches. */
void quietus__release_and_wake(quietus_pool *pool, bool job_has_lasted);

/* After listing a job. */
static inline void quietus__attract_workers(quietus_pool *pool) {
  if (!atomic_load(&pool->wants_waking))
    return;
  quietus__acquire(&pool->lock);
  quietus__release_and_wake(pool, false);
}

/* A worker's life between its start and its dismissal. */
void quietus__serve(quietus__worker *worker);
void quietus__sleep_until_wanted(quietus__worker *worker);

/* Checks the caller's options and completes them: work inherits from the work that starts it. */
static inline quietus_status quietus__resolve_options(const quietus_task_options *given,
                                                      quietus__thread *self,
                                                      quietus_task_options *resolved) {
  *resolved = given ? *given : (quietus_task_options){0};
  if (resolved->flags != 0 && resolved->flags != QUIETUS_DISCARDABLE &&
      resolved->flags != QUIETUS_MUST_FINISH)
    return QUIETUS_INVALID_ARGUMENT;
  /* Otherwise a region could wait for ever on a worker that parked halfway through its work. */
  if (atomic_load_explicit(&self->regions, memory_order_relaxed))
    resolved->flags = QUIETUS_MUST_FINISH;
  if (!resolved->name)
    resolved->name = "unnamed task";
  return QUIETUS_OK;
}

/* Enter before taking the work off its job: an exit then sees it in one place or the other. False
 * means that the exit is past waiting for it; the frame must be left all the same. */
static inline bool quietus__enter_frame(quietus__state *state, quietus__thread *self,
                                        quietus__frame *frame, quietus__job *job, const char *name,
                                        unsigned flags) {
  *frame = (quietus__frame){.outer = self->frame,
                            .job = job,
                            .outer_task = atomic_load_explicit(&self->task, memory_order_relaxed),
                            .outer_work = atomic_load_explicit(&self->work, memory_order_relaxed),
                            .in_region = flags == QUIETUS_MUST_FINISH};
  self->frame = frame;
  atomic_store_explicit(&self->task, name, memory_order_release);
  /* Sequentially consistent: either an exit sees this, or the next look at the stop sees it. */
  if (flags != QUIETUS_DISCARDABLE)
    atomic_store(&self->work, QUIETUS__NEEDED_WORK);
  else if (frame->outer_work == QUIETUS__OUR_CODE)
    atomic_store(&self->work, QUIETUS__DISCARDABLE_WORK);
  return !frame->in_region || quietus__enter_region(state, self, name);
}

static inline void quietus__leave_frame(quietus__state *state, quietus__thread *self,
                                        const quietus__frame *frame) {
  if (frame->in_region)
    quietus__leave_region(state, self);
  /* Release: an exit that sees the work end also sees the failure that it recorded. */
  atomic_store_explicit(&self->work, frame->outer_work, memory_order_release);
  atomic_store_explicit(&self->task, frame->outer_task, memory_order_release);
  self->frame = frame->outer;
}

void quietus__abandon_frames(quietus__thread *thread);

/* Whether a thread that is helping should stop taking work and go to its safe point. */
static inline bool quietus__should_yield(quietus__state *state, quietus__thread *self) {
  return quietus__is_stopping(state) && quietus__must_stop(state, self);
}

/* Long enough to bridge the gap between two loops, short enough that an idle pool costs nothing. */
enum { QUIETUS__SPIN_NS = 50000 };

/* Sleeps until `ready`; a safe point. If the job is abandoned it parks for good, except on the
 * exiting thread, where it returns false. */
bool quietus__await_job(quietus__state *state, quietus__thread *self, quietus__job *job,
                        bool (*ready)(void *job));
/* The job may be gone as soon as this has been called. */
void quietus__detach(quietus__stand *stand, quietus__job *job, bool unlist);

bool quietus__run_owed_task(void (*before)(const char *name), void (*after)(void));

#endif
