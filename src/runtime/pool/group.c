#include "os/module.h"
#include "runtime/parking.h"
#include "runtime/pool/job.h"
#include "runtime/registry.h"

#include <stdlib.h>

enum { TASKS_PER_BLOCK = 127 };

typedef struct task {
  quietus_task_body body;
  void *context;
  const char *name;
  unsigned flags;
} task;

typedef struct block {
  struct block *next;
  unsigned taken, filled;
  task tasks[TASKS_PER_BLOCK];
} block;

/* First in, first out, under the pool's lock. Blocks are allocated outside that lock, which an
 * exit takes, and reused until the group is destroyed. */
typedef struct queue {
  block *first, *last;
} queue;

struct quietus_group {
  quietus__job job;
  quietus_pool *pool;
  queue owed, ordinary; /* must-finish tasks go first */
  block *spare;
  atomic_bool has_tasks; /* for the waiter, which watches without the lock */
};

static bool push(quietus_group *group, queue *tasks, task item) {
  if (!tasks->last || tasks->last->filled == TASKS_PER_BLOCK) {
    block *fresh = group->spare;
    if (!fresh)
      return false;
    group->spare = fresh->next;
    fresh->next = NULL;
    fresh->taken = fresh->filled = 0;
    *(tasks->last ? &tasks->last->next : &tasks->first) = fresh;
    tasks->last = fresh;
  }
  tasks->last->tasks[tasks->last->filled++] = item;
  return true;
}

static void pop(quietus_group *group, queue *tasks) {
  block *oldest = tasks->first;
  if (++oldest->taken < oldest->filled)
    return;
  tasks->first = oldest->next;
  if (!tasks->first)
    tasks->last = NULL;
  oldest->next = group->spare;
  group->spare = oldest;
  if (!group->owed.first && !group->ordinary.first) {
    atomic_store(&group->has_tasks, false);
    quietus__unlist_job(group->pool, &group->job);
  }
}

/* Under the pool's lock. On success the thread is inside the frame. */
static bool take(quietus_group *group, quietus__thread *self, quietus__frame *frame, task *taken) {
  quietus__state *state = group->pool->state;
  queue *tasks = group->owed.first ? &group->owed : &group->ordinary;
  if (!tasks->first || quietus__should_yield(state, self))
    return false;
  *taken = tasks->first->tasks[tasks->first->taken];
  quietus_task_options options = {.name = taken->name, .flags = taken->flags};
  if (!quietus__enter_frame(state, self, frame, &group->job, &options) ||
      quietus__should_yield(state, self)) {
    quietus__leave_frame(state, self, frame);
    return false;
  }
  pop(group, tasks);
  return true;
}

static void help(quietus__job *job, quietus__thread *self) {
  quietus_group *group = (quietus_group *)job;
  for (;;) {
    quietus__frame frame;
    task next;
    quietus__acquire(&group->pool->lock);
    bool taken = take(group, self, &frame, &next);
    quietus__release(&group->pool->lock);
    if (!taken)
      return;
    next.body(next.context);
    quietus__leave_frame(group->pool->state, self, &frame);
  }
}

/* Returns with that pool's lock held. */
static quietus_group *find_debtor(quietus__state *state) {
  quietus_group *debtor = NULL;
  quietus__acquire(&state->pools_lock);
  for (quietus_pool *pool = state->pools; pool && !debtor; pool = pool->next) {
    quietus__acquire(&pool->lock);
    for (quietus__job *job = pool->jobs; job && !debtor; job = job->next)
      if (job->is_group && ((quietus_group *)job)->owed.first)
        debtor = (quietus_group *)job;
    if (!debtor)
      quietus__release(&pool->lock);
  }
  quietus__release(&state->pools_lock);
  return debtor;
}

bool quietus__run_owed_task(void (*before)(const char *name), void (*after)(void)) {
  quietus_group *group = find_debtor(quietus__process());
  if (!group)
    return false;
  task owed = group->owed.first->tasks[group->owed.first->taken];
  atomic_fetch_add(&group->job.attached, 1);
  pop(group, &group->owed);
  quietus__release(&group->pool->lock);
  before(owed.name);
  owed.body(owed.context);
  after();
  quietus__detach(group->pool, &group->job);
  return true;
}

quietus_status quietus_group_create(quietus_group **group, quietus_pool *pool) {
  if (!group || !pool)
    return QUIETUS_INVALID_ARGUMENT;
  *group = calloc(1, sizeof **group);
  if (!*group)
    return QUIETUS_NO_RESOURCES;
  (*group)->job.help = help;
  (*group)->job.is_group = true;
  (*group)->pool = pool;
  return QUIETUS_OK;
}

quietus_status quietus_group_run(quietus_group *group, quietus_task_body body, void *context,
                                 const quietus_task_options *options) {
  if (!group || !body)
    return QUIETUS_INVALID_ARGUMENT;
  if (quietus__is_detaching())
    return QUIETUS_INVALID_STATE;
  quietus_pool *pool = group->pool;
  quietus__thread *self;
  quietus_task_options chosen;
  quietus_status status = quietus__enrol(pool->state, &self);
  if (status != QUIETUS_OK || (status = quietus__resolve_options(options, self, &chosen)) != 0)
    return status;
  /* The region makes sure that a task reported as queued is one that the exit will see. */
  bool owed = chosen.flags == QUIETUS_MUST_FINISH;
  if (owed)
    quietus_must_finish_begin(chosen.name);

  task item = {body, context, chosen.name, chosen.flags};
  quietus__acquire(&pool->lock);
  while (!push(group, owed ? &group->owed : &group->ordinary, item)) {
    quietus__release(&pool->lock);
    block *fresh = malloc(sizeof *fresh);
    quietus__acquire(&pool->lock);
    if (!fresh) {
      status = QUIETUS_NO_RESOURCES;
      break;
    }
    fresh->next = group->spare;
    group->spare = fresh;
  }
  quietus__thread *waiter = NULL;
  if (status == QUIETUS_OK && !group->job.link) {
    atomic_store(&group->has_tasks, true);
    quietus__list_job(pool, &group->job);
    waiter = atomic_load(&group->job.waiter);
  }
  quietus__release_and_wake(pool);
  if (waiter)
    quietus__rouse(waiter);
  if (owed)
    quietus_must_finish_end();
  return status;
}

static bool has_tasks_or_is_done(void *argument) {
  quietus_group *group = argument;
  return atomic_load(&group->has_tasks) || !atomic_load(&group->job.attached);
}

static bool is_inside(const quietus__thread *self, const quietus__job *job) {
  const quietus__frame *frame = self->frame;
  while (frame && frame->job != job)
    frame = frame->outer;
  return frame != NULL;
}

/* Checks for the end and stands down under one hold of the lock. */
static bool stop_waiting(quietus_group *group, bool regardless) {
  quietus__acquire(&group->pool->lock);
  bool done = regardless || (!group->job.link && !atomic_load(&group->job.attached));
  if (done)
    atomic_store(&group->job.waiter, NULL);
  quietus__release(&group->pool->lock);
  return done;
}

quietus_status quietus_group_wait(quietus_group *group) {
  if (!group)
    return QUIETUS_INVALID_ARGUMENT;
  quietus__state *state = group->pool->state;
  /* The workers are dead, perhaps in the middle of a task or with the pool's lock. */
  if (quietus__is_detaching())
    return QUIETUS_INVALID_STATE;
  quietus__thread *self, *nobody = NULL;
  quietus_status status = quietus__enrol(state, &self);
  if (status != QUIETUS_OK)
    return status;
  quietus__acquire(&group->pool->lock);
  bool allowed = !is_inside(self, &group->job) &&
                 atomic_compare_exchange_strong(&group->job.waiter, &nobody, self);
  quietus__release(&group->pool->lock);
  if (!allowed)
    return QUIETUS_INVALID_STATE;
  bool can_finish;
  do {
    help(&group->job, self);
    can_finish = quietus__await_job(state, self, &group->job, has_tasks_or_is_done);
  } while (!stop_waiting(group, !can_finish));
  return can_finish ? QUIETUS_OK : QUIETUS_INVALID_STATE;
}

void quietus_group_destroy(quietus_group *group) {
  /* A destructor that runs during an exit must not start the work that the exit dropped. */
  if (!group || quietus__is_exiting_thread(group->pool->state) ||
      quietus_group_wait(group) != QUIETUS_OK)
    return;
  while (group->spare) {
    block *next = group->spare->next;
    free(group->spare);
    group->spare = next;
  }
  free(group);
}
