/* The workers, from start to join. */
#include "os/clock.h"
#include "os/module.h"
#include "runtime/pool/job.h"
#include "runtime/registry.h"

#include <stdlib.h>

static const quietus__pool_calls pool_calls = {quietus__run_owed_task, quietus__abandon_frames};

static void run_worker(void *argument) {
  quietus__worker *worker = argument;
  quietus__state *state = worker->pool->state;
  quietus__thread *self = worker->thread;
  /* A worker that cannot find its slot again leaves the work to the others. */
  bool usable = quietus__occupy_slot(state, self);
  atomic_store(&self->may_end, true);
  atomic_store(&worker->asleep, !usable);
  if (usable)
    quietus__serve(worker);
  quietus__sleep_until_wanted(worker);
  /* An orphan's slot is vacated as the thread ends, and any other's by the joiner. */
  if (!atomic_load(&worker->pool->orphans))
    quietus__local_set(&state->self, NULL);
  else if (atomic_fetch_sub(&worker->pool->orphans, 1) == 1)
    free(worker->pool);
}

/* The workers run only our code from here on, and our module is never unloaded. */
static void orphan_workers(quietus_pool *pool) {
  unsigned count = pool->worker_count;
  atomic_store(&pool->orphans, count + 1);
  for (unsigned i = 0; i < count; i++) {
    quietus__thread *thread = pool->workers[i].thread;
    quietus__os_thread_detach(&thread->os);
    atomic_store(&thread->dismissed, true);
    quietus__rouse(thread);
  }
  if (atomic_fetch_sub(&pool->orphans, 1) == 1)
    free(pool);
}

static void join_workers(quietus_pool *pool) {
  for (unsigned i = 0; i < pool->worker_count; i++) {
    quietus__worker *worker = &pool->workers[i];
    /* An exit that has begun meanwhile may have claimed the join. */
    worker->is_ours_to_join = !atomic_exchange(&worker->thread->dismissed, true);
    quietus__rouse(worker->thread);
  }
  for (unsigned i = 0; i < pool->worker_count; i++) {
    quietus__worker *worker = &pool->workers[i];
    if (!worker->is_ours_to_join)
      quietus__park_forever(pool->state, QUIETUS__DETAINED);
    quietus__os_thread_join(&worker->thread->os);
    quietus__vacate_slot(pool->state, worker->thread);
  }
}

static quietus_status start_worker(quietus_pool *pool, const quietus_pool_options *options) {
  quietus__worker *worker = &pool->workers[pool->worker_count];
  worker->pool = pool;
  quietus_status status =
      quietus__claim_slot(pool->state, options->name ? options->name : "worker", &worker->thread);
  if (status != QUIETUS_OK)
    return status;
  worker->thread->os = (quietus__os_thread){.main = run_worker, .argument = worker};
  if (!quietus__os_thread_start(&worker->thread->os, options->stack_size)) {
    quietus__vacate_slot(pool->state, worker->thread);
    return QUIETUS_NO_RESOURCES;
  }
  pool->worker_count++;
  return QUIETUS_OK;
}

quietus_status quietus_pool_create(quietus_pool **created, const quietus_pool_options *options) {
  if (!created)
    return QUIETUS_INVALID_ARGUMENT;
  *created = NULL;
  quietus_pool_options chosen = options ? *options : (quietus_pool_options){0};
  if (chosen.threads > QUIETUS_MAX_POOL_THREADS)
    return QUIETUS_LIMIT_REACHED;
  unsigned processors = quietus__processor_count();
  if (!chosen.threads)
    chosen.threads = processors;
  if (chosen.threads > QUIETUS_MAX_POOL_THREADS)
    chosen.threads = QUIETUS_MAX_POOL_THREADS;

  quietus__state *state = quietus__process();
  quietus__thread *self;
  quietus_status status = quietus__enrol(state, &self);
  if (status != QUIETUS_OK)
    return status;
  quietus_pool *pool = calloc(1, sizeof *pool + chosen.threads * sizeof *pool->workers);
  if (!pool)
    return QUIETUS_NO_RESOURCES;
  pool->state = state;
  pool->processors = processors < chosen.threads ? processors : chosen.threads;
  pool->free_processors = pool->processors - 1;
  while (pool->stand_mask + 1 < chosen.threads && pool->stand_mask + 1 < QUIETUS__MOST_STANDS)
    pool->stand_mask = pool->stand_mask * 2 + 1;
  atomic_store(&state->processors, processors);
  atomic_store(&state->pool_calls, &pool_calls);
  while (status == QUIETUS_OK && pool->worker_count < chosen.threads - 1)
    status = start_worker(pool, &chosen);
  if (status != QUIETUS_OK) {
    join_workers(pool);
    free(pool);
    return status;
  }
  quietus__acquire(&state->pools_lock);
  pool->next = state->pools;
  state->pools = pool;
  quietus__release(&state->pools_lock);
  *created = pool;
  return QUIETUS_OK;
}

/* False in a forked child, which has the pool but not its workers. */
static bool unlist_pool(quietus_pool *pool) {
  quietus__state *state = pool->state;
  quietus__acquire(&state->pools_lock);
  quietus_pool **link = &state->pools;
  while (*link && *link != pool)
    link = &(*link)->next;
  bool listed = *link != NULL;
  if (listed)
    *link = pool->next;
  quietus__release(&state->pools_lock);
  return listed;
}

void quietus_pool_destroy(quietus_pool *pool) {
  if (!pool || quietus__is_detaching())
    return;
  quietus_safe_point();
  if (atomic_load(&pool->state->exiting))
    return;
  bool has_workers = unlist_pool(pool);
  if (has_workers && quietus__is_inside_loader()) {
    orphan_workers(pool);
    return;
  }
  if (has_workers) {
    join_workers(pool);
    /* An exit that ran one of the pool's tasks may still be letting go of a lock. */
    for (unsigned i = 0; i <= pool->stand_mask; i++)
      quietus__acquire(&pool->stands[i].lock);
  }
  free(pool);
  quietus_safe_point();
}

unsigned quietus_pool_threads(const quietus_pool *pool) {
  return pool ? pool->worker_count + 1 : 0;
}
