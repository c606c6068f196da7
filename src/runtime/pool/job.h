/* What the pool's files share. A job is a parallel-for or a group. It is listed in its pool while
 * it has work to hand out; workers attach to a listed job and take from it until it runs dry. The
 * thread that waits for a job works on that job alone, so it never finds itself inside unrelated
 * work. Lock order: the list of pools, a pool, a group's lanes. */
#ifndef QUIETUS_RUNTIME_POOL_JOB_H
#define QUIETUS_RUNTIME_POOL_JOB_H

#include "runtime/parking.h"

/* Data that different threads write is kept this far apart. */
#define QUIETUS__CACHE_LINE 64

typedef struct quietus__job {
  struct quietus__job *next, **link; /* under the pool's lock; link is NULL when unlisted */
  /* Returns when the job has run dry or the helper has to stop; true asks for it to be unlisted. */
  bool (*help)(struct quietus__job *job, quietus__thread *self, unsigned seat);
  atomic_size_t attached; /* helpers that may still touch the job; changed under the lock */
  _Atomic(quietus__thread *) waiter; /* set under the lock */
  bool is_group;
  atomic_bool abandoned; /* part of it called exit, so it will never finish */
} quietus__job;

/* One piece of the user's work on a thread's stack. */
typedef struct quietus__frame {
  struct quietus__frame *outer;
  quietus__job *job;
  const char *outer_task;
  int outer_work;
  bool in_region;
} quietus__frame;

typedef struct quietus__worker {
  quietus_pool *pool;
  quietus__thread *thread;
  struct quietus__worker *next_sleeper; /* under the pool's lock, like `asleep` */
  atomic_bool asleep;
  bool is_ours_to_join;
} quietus__worker;

struct quietus_pool {
  quietus__state *state;
  quietus_pool *next;
  unsigned worker_count;
  unsigned processors;    /* that its threads can use at once */
  unsigned most_watchers; /* more would take a processor from a thread that has work */
  atomic_uint orphans;    /* workers still to end after a destroy that could not join them */

  char apart[QUIETUS__CACHE_LINE];
  quietus__lock lock;
  atomic_uint offer;  /* for watchers: odd while there are jobs, and new each time that begins */
  quietus__job *jobs; /* newest first, which finishes nested work before starting more */
  quietus__worker *sleepers;
  unsigned watchers; /* workers that will look at the list without being woken */

  char further_apart[QUIETUS__CACHE_LINE];
  quietus__worker workers[];
};

/* Under the pool's lock. */
void quietus__list_job(quietus_pool *pool, quietus__job *job);
void quietus__unlist_job(quietus_pool *pool, quietus__job *job);
/* Unlocks the pool. If there is work, it wakes up to two workers, until this many are on their way
 * to it. Each of them does the same. */
void quietus__release_and_wake(quietus_pool *pool, unsigned watchers_wanted);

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

void quietus__spin_for(unsigned duration_ns);
/* Sleeps until `ready`; a safe point. If the job is abandoned it parks for good, except on the
 * exiting thread, where it returns false. */
bool quietus__await_job(quietus__state *state, quietus__thread *self, quietus__job *job,
                        bool (*ready)(void *job));
/* Called with the pool's lock, which it releases. The job may be gone at once. */
void quietus__detach_and_release(quietus_pool *pool, quietus__job *job);

bool quietus__run_owed_task(void (*before)(const char *name), void (*after)(void));

#endif
