#include "runtime/pool/worker.h"

#include <stdlib.h>

static void set_idle(quietus__worker *worker, bool is_idle) {
  quietus__worker **link = &worker->pool->idle;
  if (is_idle && !worker->is_idle) {
    worker->next_idle = *link;
    *link = worker;
  } else if (!is_idle && worker->is_idle) {
    while (*link != worker)
      link = &(*link)->next_idle;
    *link = worker->next_idle;
  }
  worker->is_idle = is_idle;
}

static bool may_help(quietus__worker *worker, quietus__job *job) {
  return !quietus__must_leave_job(worker->pool, worker->thread, job) ||
         (job->must_finish && !atomic_load(&worker->pool->threads->stop.is_final));
}

/* With no job to attach to, the worker is left among the idle ones, where the next job finds it. */
static quietus__job *attach(quietus__worker *worker) {
  quietus_pool *pool = worker->pool;
  quietus__acquire(&pool->lock);
  quietus__job *job = pool->oldest;
  while (job && !may_help(worker, job))
    job = job->next;
  set_idle(worker, !job);
  if (job) {
    atomic_fetch_add(&job->attached, 1);
    quietus__release_and_wake(pool);
  } else {
    quietus__release(&pool->lock);
  }
  return job;
}

static void leave_pool(quietus_pool *pool) {
  if (atomic_load(&pool->orphans) && atomic_fetch_sub(&pool->orphans, 1) == 1)
    free(pool);
}

/* A worker has no safe point of its own: during a stop it finds no job that it may help. */
static void run_worker(void *argument) {
  quietus__worker *worker = argument;
  quietus__thread *self = worker->thread;
  /* A worker that cannot find its slot again leaves the work to the others. */
  bool is_usable = quietus__occupy_slot(self);
  while (!atomic_load(&worker->is_dismissed)) {
    quietus__job *job = is_usable ? attach(worker) : NULL;
    if (!job) {
      quietus__sleep_until_poked(self, QUIETUS__PARKED);
      continue;
    }
    atomic_store(&worker->is_helping, true);
    quietus__detach(worker->pool, job, job->help(job, self));
    atomic_store(&worker->is_helping, false);
  }
  /* Its thread-local destructors must not park while an exit joins it. */
  atomic_store(&self->is_joined_at_exit, true);
  if (!is_usable)
    quietus__vacate_slot(self);
  leave_pool(worker->pool);
}

quietus_status quietus__start_workers(quietus_pool *pool) {
  char name[QUIETUS_NAME_SIZE];
  quietus__get_name(name, pool->name);
  for (; pool->worker_count < pool->thread_count - 1; pool->worker_count++) {
    quietus__worker *worker = &pool->workers[pool->worker_count];
    *worker = (quietus__worker){.pool = pool, .os = {.main = run_worker, .argument = worker}};
    quietus_status status = quietus__claim_slot(name, &worker->thread);
    if (status != QUIETUS_OK)
      return status;
    if (!quietus__os_thread_start(&worker->os, pool->stack_size)) {
      quietus__vacate_slot(worker->thread);
      return QUIETUS_NO_RESOURCES;
    }
  }
  return QUIETUS_OK;
}

quietus_status quietus__enter_pool(quietus_pool *pool, quietus__thread **self) {
  quietus_status status = quietus__enrol(self);
  /* If they cannot be started, the callers still do all the work. */
  if (atomic_load(&pool->lacks_workers) && atomic_exchange(&pool->lacks_workers, false))
    quietus__start_workers(pool);
  return status;
}

static bool dismiss(quietus__worker *worker) {
  bool is_first = !atomic_exchange(&worker->is_dismissed, true);
  quietus__wakeup_poke(&worker->thread->wakeup);
  return is_first;
}

void quietus__join_workers(quietus_pool *pool, bool only_idle) {
  /* All are told first, so that they end side by side. */
  bool is_ours[QUIETUS_MAX_POOL_THREADS];
  unsigned count = pool->worker_count;
  for (unsigned i = 0; i < count; i++)
    is_ours[i] =
        !(only_idle && atomic_load(&pool->workers[i].is_helping)) && dismiss(&pool->workers[i]);
  for (unsigned i = 0; i < count; i++)
    if (is_ours[i])
      quietus__os_thread_join(&pool->workers[i].os);
}

/* The workers run only our code from here on, and our module is never unloaded. */
void quietus__orphan_workers(quietus_pool *pool) {
  atomic_store(&pool->orphans, pool->worker_count + 1);
  for (unsigned i = 0; i < pool->worker_count; i++) {
    quietus__os_thread_detach(&pool->workers[i].os);
    dismiss(&pool->workers[i]);
  }
  leave_pool(pool);
}
