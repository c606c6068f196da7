/* Each thread queues to and takes from a lane of its own, so the usual task touches no line that
 * another thread is writing. One that runs dry steals a block from another lane, where a third can
 * steal it again: no task ever waits behind one that is running. */
#include "os/clock.h"
#include "os/module.h"
#include "runtime/pool/lane.h"
#include "runtime/registry.h"

#include <stdlib.h>

enum { MOST_LANES = 32, STEALS_BEFORE_HOLDING_BACK = 4, HOLD_BACK_NS = 2000 };

struct quietus_group {
  quietus__job job;
  atomic_bool is_listed; /* for the waiter, which watches without the lock */
  char apart[QUIETUS__CACHE_LINE];
  quietus_pool *pool;
  quietus__stand *stand;
  unsigned lane_mask;
  atomic_bool may_owe; /* spares the usual task a look at `owed` */
  quietus__lane owed;  /* must-finish tasks, which go first and are never stolen */
  quietus__lane lanes[];
};

typedef enum task_outcome { TASK_RAN, LANE_IS_EMPTY, THREAD_MUST_STOP } task_outcome;

static quietus__lane *lane_of(quietus_group *group, const quietus__thread *self) {
  return &group->lanes[quietus__place_of(group->pool, self) & group->lane_mask];
}

static task_outcome run_next(quietus_group *group, quietus__lane *lane, quietus__thread *self) {
  quietus__state *state = group->pool->state;
  if (quietus__should_yield(state, self))
    return THREAD_MUST_STOP;
  quietus__acquire(&lane->lock);
  if (!lane->first) {
    if (lane == &group->owed)
      atomic_store(&group->may_owe, false);
    quietus__release(&lane->lock);
    return LANE_IS_EMPTY;
  }
  quietus__frame frame;
  quietus__task next = quietus__first_task(lane);
  bool may_run = quietus__enter_frame(state, self, &frame, &group->job, next.name, next.flags) &&
                 !quietus__should_yield(state, self);
  if (may_run)
    quietus__drop_first_task(lane);
  quietus__release(&lane->lock);
  if (may_run)
    next.body(next.context);
  quietus__leave_frame(state, self, &frame);
  return may_run ? TASK_RAN : THREAD_MUST_STOP;
}

/* With the stand's lock and the thief's. Gives the number of tasks in the lane's first block, which
 * it takes if there is a thief. */
static unsigned raid(quietus__lane *victim, quietus__lane *thief) {
  quietus__acquire(&victim->lock);
  unsigned count = victim->first ? victim->first->filled - victim->first->taken : 0;
  if (!count) {
    victim->is_announced = false;
  } else if (thief) {
    quietus__append_block(thief, quietus__take_first_block(victim));
    if (thief->spare)
      quietus__add_spare(victim, quietus__take_spare(thief));
  }
  quietus__release(&victim->lock);
  return count;
}

/* Gives the number of tasks found. If there are none anywhere, it unlists the group. */
static unsigned steal(quietus_group *group, quietus__lane *own) {
  quietus__acquire(&group->stand->lock);
  unsigned found = raid(&group->owed, NULL);
  quietus__acquire(&own->lock);
  /* Threads that outnumber the lanes share them. */
  found += own->first != NULL;
  for (size_t step = 1; !found && step <= group->lane_mask; step++)
    found = raid(&group->lanes[((size_t)(own - group->lanes) + step) & group->lane_mask], own);
  if (!found) {
    own->is_announced = false;
    atomic_store(&group->is_listed, false);
    quietus__unlist_job(group->stand, &group->job);
  }
  quietus__release(&own->lock);
  quietus__release(&group->stand->lock);
  return found;
}

static bool help_group(quietus__job *job, quietus__thread *self, unsigned seat) {
  (void)seat;
  quietus_group *group = (quietus_group *)job;
  quietus__lane *own = lane_of(group, self);
  for (unsigned small_steals = 0;;) {
    task_outcome outcome = atomic_load_explicit(&group->may_owe, memory_order_relaxed)
                               ? run_next(group, &group->owed, self)
                               : LANE_IS_EMPTY;
    if (outcome == LANE_IS_EMPTY)
      outcome = run_next(group, own, self);
    if (outcome == TASK_RAN)
      continue;
    /* Each steal stalls the thread that is queuing, so let it fill a block. */
    if (outcome == LANE_IS_EMPTY && small_steals >= STEALS_BEFORE_HOLDING_BACK)
      for (uint64_t until = quietus__now_ns() + HOLD_BACK_NS; quietus__now_ns() < until;)
        quietus__relax();
    unsigned found = outcome == LANE_IS_EMPTY ? steal(group, own) : 0;
    if (!found)
      return false;
    small_steals += found < QUIETUS__TASKS_PER_BLOCK;
  }
}

/* Attaches to the group whose task it takes. */
static quietus_group *take_owed_task(quietus__stand *stand, quietus__task *taken) {
  quietus_group *debtor = NULL;
  quietus__acquire(&stand->lock);
  for (quietus__job *job = stand->oldest; job && !debtor; job = job->next) {
    if (!job->is_group)
      continue;
    quietus__lane *owed = &((quietus_group *)job)->owed;
    quietus__acquire(&owed->lock);
    if (owed->first) {
      debtor = (quietus_group *)job;
      atomic_fetch_add(&job->attached, 1);
      *taken = quietus__first_task(owed);
      quietus__drop_first_task(owed);
    }
    quietus__release(&owed->lock);
  }
  quietus__release(&stand->lock);
  return debtor;
}

bool quietus__run_owed_task(void (*before)(const char *name), void (*after)(void)) {
  quietus__state *state = quietus__process();
  quietus_group *group = NULL;
  quietus__task owed = {0};
  quietus__acquire(&state->pools_lock);
  for (quietus_pool *pool = state->pools; pool && !group; pool = pool->next)
    for (unsigned i = 0; i <= pool->stand_mask && !group; i++)
      group = take_owed_task(&pool->stands[i], &owed);
  quietus__release(&state->pools_lock);
  if (!group)
    return false;
  before(owed.name);
  owed.body(owed.context);
  after();
  quietus__detach(group->stand, &group->job, false);
  return true;
}

quietus_status quietus_group_create(quietus_group **group, quietus_pool *pool) {
  if (!group || !pool)
    return QUIETUS_INVALID_ARGUMENT;
  unsigned lanes = 1;
  while (lanes <= pool->worker_count && lanes < MOST_LANES)
    lanes *= 2;
  *group = calloc(1, sizeof **group + lanes * sizeof(quietus__lane));
  if (!*group)
    return QUIETUS_NO_RESOURCES;
  (*group)->job.help = help_group;
  (*group)->job.is_group = true;
  (*group)->pool = pool;
  const quietus__thread *self = quietus__self(pool->state);
  (*group)->stand = self ? quietus__stand_of(pool, self) : pool->stands;
  (*group)->lane_mask = lanes - 1;
  return QUIETUS_OK;
}

static void announce_lane(quietus_group *group, quietus__lane *lane) {
  quietus__acquire(&group->stand->lock);
  quietus__acquire(&lane->lock);
  lane->is_announced = true;
  quietus__release(&lane->lock);
  atomic_store(&group->is_listed, true);
  quietus__list_job(group->stand, &group->job);
  quietus__thread *waiter = atomic_load(&group->job.waiter);
  quietus__release(&group->stand->lock);
  quietus__attract_workers(group->pool);
  if (waiter)
    quietus__rouse(waiter);
}

static quietus_status queue_task(quietus_group *group, quietus__lane *lane, quietus__task task) {
  quietus__task *place;
  quietus__acquire(&lane->lock);
  while ((place = quietus__push_task(lane)) == NULL) {
    quietus__release(&lane->lock);
    quietus__block *fresh = malloc(sizeof *fresh);
    if (!fresh)
      return QUIETUS_NO_RESOURCES;
    quietus__acquire(&lane->lock);
    quietus__add_spare(lane, fresh);
  }
  *place = task;
  if (lane == &group->owed)
    atomic_store(&group->may_owe, true);
  bool is_announced = lane->is_announced;
  quietus__release(&lane->lock);
  if (!is_announced)
    announce_lane(group, lane);
  return QUIETUS_OK;
}

quietus_status quietus_group_run(quietus_group *group, quietus_task_body body, void *context,
                                 const quietus_task_options *options) {
  if (!group || !body)
    return QUIETUS_INVALID_ARGUMENT;
  if (quietus__is_detaching())
    return QUIETUS_INVALID_STATE;
  quietus__thread *self;
  quietus_task_options chosen;
  quietus_status status = quietus__enrol(group->pool->state, &self);
  if (status != QUIETUS_OK || (status = quietus__resolve_options(options, self, &chosen)) != 0)
    return status;
  /* The region makes sure that a task reported as queued is one that the exit will see. */
  bool owed = chosen.flags == QUIETUS_MUST_FINISH;
  if (owed)
    quietus_must_finish_begin(chosen.name);
  status = queue_task(group, owed ? &group->owed : lane_of(group, self),
                      (quietus__task){body, context, chosen.name, chosen.flags});
  if (owed)
    quietus_must_finish_end();
  return status;
}

static bool has_tasks_or_is_done(void *argument) {
  quietus_group *group = argument;
  return atomic_load(&group->is_listed) || !atomic_load(&group->job.attached);
}

static bool is_inside(const quietus__thread *self, const quietus__job *job) {
  const quietus__frame *frame = self->frame;
  while (frame && frame->job != job)
    frame = frame->outer;
  return frame != NULL;
}

/* Checks for the end and stands down under one hold of the lock. */
static bool stop_waiting(quietus_group *group, bool regardless) {
  quietus__acquire(&group->stand->lock);
  bool done = regardless || (!group->job.link && !atomic_load(&group->job.attached));
  if (done)
    atomic_store(&group->job.waiter, NULL);
  quietus__release(&group->stand->lock);
  return done;
}

quietus_status quietus_group_wait(quietus_group *group) {
  if (!group)
    return QUIETUS_INVALID_ARGUMENT;
  quietus__state *state = group->pool->state;
  /* The workers are dead, perhaps in the middle of a task or with a lock. */
  if (quietus__is_detaching())
    return QUIETUS_INVALID_STATE;
  quietus__thread *self, *nobody = NULL;
  quietus_status status = quietus__enrol(state, &self);
  if (status != QUIETUS_OK)
    return status;
  quietus__acquire(&group->stand->lock);
  bool allowed = !is_inside(self, &group->job) &&
                 atomic_compare_exchange_strong(&group->job.waiter, &nobody, self);
  quietus__release(&group->stand->lock);
  if (!allowed)
    return QUIETUS_INVALID_STATE;
  bool can_finish;
  do {
    help_group(&group->job, self, 0);
    can_finish = quietus__await_job(state, self, &group->job, has_tasks_or_is_done);
  } while (!stop_waiting(group, !can_finish));
  return can_finish ? QUIETUS_OK : QUIETUS_INVALID_STATE;
}

static void free_spares(quietus__lane *lane) {
  while (lane->spare)
    free(quietus__take_spare(lane));
}

void quietus_group_destroy(quietus_group *group) {
  /* A destructor that runs during an exit must not start the work that the exit dropped. */
  if (!group || quietus__is_exiting_thread(group->pool->state) ||
      quietus_group_wait(group) != QUIETUS_OK)
    return;
  free_spares(&group->owed);
  for (unsigned i = 0; i <= group->lane_mask; i++)
    free_spares(&group->lanes[i]);
  free(group);
}
