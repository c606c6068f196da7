/* How a worker finds work: it watches the stands for a while, and then sleeps. */
#include "os/clock.h"
#include "runtime/pool/job.h"

/* A loop that is over within the first is done sooner by its caller alone. After help that took
 * the second, the next loop is likely to be long too, and is joined at once. */
enum { LOOK_EVERY_NS = 1000, WORTH_HELPING_NS = 1500, MOST_WOKEN_AT_ONCE = 2 };

/* A worker with no processor is a reserve, for work that blocks. It joins only a job that lasts,
 * and stays out of the way while short ones come and go. */
enum { RESERVE_LOOKS_EVERY_NS = 20000, RESERVE_CHANGES_BEFORE_A_NAP = 1, RESERVE_NAP_MS = 1 };

typedef struct lookout {
  bool is_eager;
  unsigned seen[QUIETUS__MOST_STANDS];
} lookout;

static bool has_offers(quietus_pool *pool) {
  for (unsigned i = 0; i <= pool->stand_mask; i++)
    if (atomic_load(&pool->stands[i].offer) % 2 == 1)
      return true;
  return false;
}

static bool publish_need(quietus_pool *pool) {
  bool wants_waking =
      pool->sleepers && !pool->watchers[true] && (pool->free_processors || !pool->watchers[false]);
  /* Every loop reads this line, so it is written only for a change. */
  if (atomic_load(&pool->wants_waking) != wants_waking)
    atomic_store(&pool->wants_waking, wants_waking);
  return wants_waking;
}

static void claim_processor(quietus__worker *worker) {
  if (!worker->has_processor && worker->pool->free_processors) {
    worker->pool->free_processors--;
    worker->has_processor = true;
  }
}

void quietus__release_and_wake(quietus_pool *pool, bool job_has_lasted) {
  quietus__thread *woken[MOST_WOKEN_AT_ONCE];
  unsigned count = 0;
  if ((publish_need(pool) || (job_has_lasted && pool->sleepers)) && has_offers(pool)) {
    do {
      quietus__worker *sleeper = pool->sleepers;
      pool->sleepers = sleeper->next_sleeper;
      claim_processor(sleeper);
      sleeper->is_called_up = job_has_lasted;
      pool->watchers[sleeper->has_processor]++;
      woken[count++] = sleeper->thread;
      atomic_store(&sleeper->asleep, false);
    } while (count < MOST_WOKEN_AT_ONCE && pool->sleepers &&
             (pool->free_processors || job_has_lasted));
    publish_need(pool);
  }
  quietus__release(&pool->lock);
  while (count)
    quietus__rouse(woken[--count]);
}

/* A stand that has had work since the last look, or any new work for an eager worker. NULL when
 * none has come for a while. */
static quietus__stand *watch_stands(quietus__worker *worker, lookout *view) {
  quietus_pool *pool = worker->pool;
  unsigned gap = worker->has_processor ? LOOK_EVERY_NS : RESERVE_LOOKS_EVERY_NS, changes = 0;
  uint64_t now = quietus__now_ns(), next_look = now + LOOK_EVERY_NS, until = now + QUIETUS__SPIN_NS;
  bool is_eager = view->is_eager && worker->has_processor, is_called_up = worker->is_called_up;
  worker->is_called_up = false;
  for (; !quietus__is_stopping(pool->state) && !atomic_load(&worker->thread->dismissed);
       now = quietus__now_ns()) {
    bool is_due = is_called_up || now >= next_look;
    for (unsigned i = 0; (is_due || is_eager) && i <= pool->stand_mask; i++) {
      unsigned at = (i + (unsigned)(worker - pool->workers)) & pool->stand_mask;
      unsigned offer = atomic_load_explicit(&pool->stands[at].offer, memory_order_relaxed);
      bool is_new = offer != view->seen[at];
      view->seen[at] = offer;
      if (offer % 2 == 1 && (is_called_up || (is_new ? is_eager : is_due)))
        return &pool->stands[at];
      if (is_new)
        until = now + QUIETUS__SPIN_NS;
      changes += is_new;
    }
    is_called_up = false;
    if (is_due && now >= until)
      break;
    if (!worker->has_processor && changes > RESERVE_CHANGES_BEFORE_A_NAP) {
      quietus__doze(pool->state, worker->thread, NULL, NULL, RESERVE_NAP_MS);
      changes = 0;
    } else if (is_due) {
      next_look = now + gap;
    }
    (worker->has_processor ? quietus__relax : quietus__yield)();
  }
  return NULL;
}

/* NULL if the work has gone meanwhile. */
static quietus__job *attach(quietus__stand *stand) {
  quietus__acquire(&stand->lock);
  quietus__job *job = stand->oldest;
  if (job)
    atomic_fetch_add(&job->attached, 1);
  quietus__release(&stand->lock);
  return job;
}

/* Says whether that was worth it. */
static bool help_with(quietus__worker *worker, quietus__stand *stand, quietus__job *job) {
  quietus_pool *pool = worker->pool;
  quietus__thread *self = worker->thread;
  quietus__acquire(&pool->lock);
  pool->watchers[worker->has_processor]--;
  claim_processor(worker);
  quietus__release_and_wake(pool, !worker->has_processor);
  uint64_t began = quietus__now_ns();
  atomic_store_explicit(&self->may_end, false, memory_order_relaxed);
  bool unlist = job->help(job, self, (unsigned)(worker - pool->workers) + 1);
  atomic_store_explicit(&self->may_end, true, memory_order_relaxed);
  quietus__detach(stand, job, unlist);
  return quietus__now_ns() - began > WORTH_HELPING_NS;
}

static bool is_wanted(void *argument) {
  quietus__worker *worker = argument;
  return !atomic_load(&worker->asleep) || atomic_load(&worker->thread->dismissed);
}

void quietus__sleep_until_wanted(quietus__worker *worker) {
  while (!is_wanted(worker))
    quietus__doze(worker->pool->state, worker->thread, is_wanted, worker, QUIETUS__FOREVER);
}

/* Returns with the worker counted as a watcher, or dismissed. */
static void rest(quietus__worker *worker, bool is_watcher, bool may_watch) {
  quietus_pool *pool = worker->pool;
  quietus__acquire(&pool->lock);
  pool->watchers[worker->has_processor] -= is_watcher;
  if (may_watch) {
    pool->watchers[worker->has_processor]++;
  } else {
    pool->free_processors += worker->has_processor;
    worker->has_processor = false;
    worker->next_sleeper = pool->sleepers;
    pool->sleepers = worker;
    atomic_store(&worker->asleep, true);
  }
  quietus__release_and_wake(pool, false);
  quietus__sleep_until_wanted(worker);
}

void quietus__serve(quietus__worker *worker) {
  quietus__state *state = worker->pool->state;
  lookout view = {.is_eager = true};
  rest(worker, false, false);
  for (;;) {
    quietus__park_if_stopped(state, worker->thread);
    if (atomic_load(&worker->thread->dismissed))
      return;
    quietus__stand *stand = watch_stands(worker, &view);
    quietus__job *job = stand ? attach(stand) : NULL;
    if (job) {
      view.is_eager = help_with(worker, stand, job);
      rest(worker, false, worker->has_processor);
    } else if (stand) {
      view.is_eager = false;
    } else if (!quietus__should_yield(state, worker->thread)) {
      rest(worker, true, false);
    }
  }
}
