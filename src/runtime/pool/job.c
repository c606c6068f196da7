#include "runtime/pool/job.h"

/* Long enough to bridge the gap between two loops, short enough that an idle pool costs nothing. */
enum { SPIN_NS = 50000 };

void quietus__list_job(quietus_pool *pool, quietus__job *job) {
  if (job->link)
    return;
  job->next = NULL;
  job->link = pool->end;
  *pool->end = job;
  pool->end = &job->next;
}

void quietus__unlist_job(quietus_pool *pool, quietus__job *job) {
  if (!job->link)
    return;
  *job->link = job->next;
  *(job->next ? &job->next->link : &pool->end) = job->link;
  job->link = NULL;
}

static quietus__thread *take_idle_worker(quietus_pool *pool) {
  quietus__worker *worker = pool->idle;
  if (!worker)
    return NULL;
  pool->idle = worker->next_idle;
  worker->is_idle = false;
  return worker->thread;
}

/* Slots are never freed, so a late poke is harmless. */
static void poke(quietus__thread *thread) {
  if (thread)
    quietus__wakeup_poke(&thread->wakeup);
}

void quietus__release_and_wake(quietus_pool *pool) {
  quietus__thread *first = take_idle_worker(pool), *second = take_idle_worker(pool);
  quietus__release(&pool->lock);
  poke(first);
  poke(second);
}

void quietus__detach(quietus_pool *pool, quietus__job *job, bool unlist) {
  quietus__acquire(&pool->lock);
  if (unlist)
    quietus__unlist_job(pool, job);
  quietus__thread *waiter = atomic_load(&job->waiter);
  bool is_last = atomic_fetch_sub(&job->attached, 1) == 1;
  quietus__release(&pool->lock);
  poke(is_last ? waiter : NULL);
}

void quietus__sleep_until_poked(quietus__thread *self, quietus__activity activity) {
  quietus__stop *stop = &quietus__threads()->stop;
  quietus__set_activity(self, activity);
  for (uint64_t until = quietus__now_ns() + SPIN_NS;
       atomic_load(&self->wakeup.signal) != QUIETUS__POKED && !quietus__is_stopping(stop) &&
       quietus__now_ns() < until;)
    quietus__yield();
  quietus__wakeup_wait(&self->wakeup, QUIETUS__FOREVER);
  quietus__set_activity(self, QUIETUS__RUNNING);
}

bool quietus__await_job(quietus__thread *self, quietus__job *job,
                        bool (*is_ready)(quietus__job *job)) {
  while (!atomic_load(&job->is_abandoned)) {
    bool is_midway = quietus__is_needed_job(job);
    quietus__park_if_stopped(self, is_midway);
    if (is_ready(job))
      return true;
    /* The safe point may have swallowed the poke that told of a change. */
    if (is_midway == quietus__is_needed_job(job) && !atomic_load(&job->is_abandoned))
      quietus__sleep_until_poked(self, is_midway ? QUIETUS__PARKED_MIDWAY : QUIETUS__PARKED);
  }
  if (!atomic_load(&quietus__the_stop()->exiting) || quietus__is_exiting_thread())
    return false;
  quietus__give_up_work(self);
  /* Not quietus__park_forever: the exit may yet be handed to this thread. */
  for (;; quietus__sleep_until_poked(self, QUIETUS__PARKED))
    quietus__park_if_stopped(self, false);
}
