/* Each thread queues to and takes from a lane of its own, so the usual task touches no line that
 * another thread is writing. One that runs dry steals a block from another lane, where a third can
 * steal it again: no task ever waits behind one that is running. */
#include "runtime/pool/group.h"

#include "os/module.h"
#include "runtime/exit/message.h"
#include "runtime/exit/step.h"
#include "runtime/pool/frame.h"
#include "runtime/pool/lane.h"
#include "runtime/pool/worker.h"

#include <stdlib.h>
#include <string.h>

struct quietus_group {
  quietus__job job;
  atomic_bool is_listed; /* for the waiter, which watches without the lock */
  char apart[QUIETUS__CACHE_LINE];
  quietus_pool *pool;
  atomic_uint fork_depth; /* of the process whose tasks it holds */
  bool has_lost_tasks;
  atomic_bool has_late_tasks; /* queued by a hook or a destructor */
  atomic_bool may_owe;        /* spares the usual task a look at `owed` */
  quietus__lane owed;         /* must-finish tasks, which go first and are never stolen */
  quietus__lane lanes[];
};

typedef enum task_outcome { TASK_RAN, LANE_IS_EMPTY, THREAD_MUST_STOP } task_outcome;

static bool is_inherited(quietus_group *group) {
  return atomic_load(&group->fork_depth) != group->pool->threads->fork_depth;
}

static task_outcome run_next(quietus_group *group, quietus__lane *lane, quietus__thread *self) {
  quietus_pool *pool = group->pool;
  if (quietus__must_leave_job(pool, self, &group->job) || is_inherited(group))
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
  bool may_run = quietus__enter_frame(self, &frame, &group->job, next.name, next.flags) &&
                 !quietus__must_leave_job(pool, self, &group->job);
  if (may_run)
    quietus__drop_first_task(lane);
  quietus__release(&lane->lock);
  if (may_run && lane == &group->owed)
    atomic_fetch_sub(&pool->list->owed_tasks, 1);
  if (may_run)
    next.body(next.context);
  quietus__leave_frame(self, &frame);
  return may_run ? TASK_RAN : THREAD_MUST_STOP;
}

/* With the pool's lock and the thief's. Says whether the lane has a block of tasks, which it takes
 * if there is a thief. */
static bool raid(quietus__lane *victim, quietus__lane *thief) {
  quietus__acquire(&victim->lock);
  bool has_tasks = victim->first != NULL;
  if (!has_tasks) {
    victim->is_announced = false;
  } else if (thief) {
    quietus__append_block(thief, quietus__take_first_block(victim));
    if (thief->spare)
      quietus__add_spare(victim, quietus__take_spare(thief));
  }
  quietus__release(&victim->lock);
  return has_tasks;
}

/* If there are no tasks anywhere, it unlists the group and returns false. */
static bool steal(quietus_group *group, unsigned own_lane) {
  quietus_pool *pool = group->pool;
  quietus__lane *own = &group->lanes[own_lane];
  quietus__acquire(&pool->lock);
  bool is_found = raid(&group->owed, NULL);
  quietus__acquire(&own->lock);
  /* Threads that outnumber the lanes share them. */
  is_found = is_found || own->first;
  for (unsigned step = 1; !is_found && step < pool->lane_count; step++)
    is_found = raid(&group->lanes[(own_lane + step) % pool->lane_count], own);
  if (!is_found) {
    own->is_announced = false;
    atomic_store(&group->is_listed, false);
    quietus__unlist_job(pool, &group->job);
  }
  quietus__release(&own->lock);
  quietus__release(&pool->lock);
  return is_found;
}

static bool help_group(quietus__job *job, quietus__thread *self) {
  quietus_group *group = (quietus_group *)job;
  unsigned own_lane = quietus__lane_of(group->pool, self);
  for (;;) {
    task_outcome outcome = atomic_load_explicit(&group->may_owe, memory_order_relaxed)
                               ? run_next(group, &group->owed, self)
                               : LANE_IS_EMPTY;
    if (outcome == LANE_IS_EMPTY)
      outcome = run_next(group, &group->lanes[own_lane], self);
    if (outcome == THREAD_MUST_STOP || (outcome == LANE_IS_EMPTY && !steal(group, own_lane)))
      return false;
  }
}

/* Attaches to the group whose task it takes. */
static quietus_group *take_owed_task(quietus_pool *pool, quietus__task *taken) {
  quietus_group *debtor = NULL;
  quietus__acquire(&pool->lock);
  for (quietus__job *job = pool->oldest; job && !debtor; job = job->next) {
    if (!job->is_group)
      continue;
    quietus__lane *owed = &((quietus_group *)job)->owed;
    quietus__acquire(&owed->lock);
    if (owed->first) {
      debtor = (quietus_group *)job;
      atomic_fetch_add(&job->attached, 1);
      atomic_fetch_sub(&pool->list->owed_tasks, 1);
      *taken = quietus__first_task(owed);
      quietus__drop_first_task(owed);
    }
    quietus__release(&owed->lock);
  }
  quietus__release(&pool->lock);
  return debtor;
}

static quietus__pool_list *all_pools(void) {
  return (quietus__pool_list *)(void *)atomic_load(&quietus__process()->pools);
}

/* The step has no name until it has a task. Before that it can only be waiting for a lock, whose
 * holder has exited from a signal handler. */
static quietus__tick watch_owed_task(quietus__exit *current) {
  if (!atomic_load(current->step_name) && current->step_spent_ms >= quietus__limits().deadline_ms)
    return QUIETUS__STEP_IS_OVER;
  return quietus__watch_runner(current);
}

static void on_owed_task_cut(quietus__exit *current, quietus__cut cause) {
  quietus__report_cut(current, cause);
  if (!atomic_load(current->step_name))
    atomic_store(&all_pools()->owed_tasks, 0);
}

/* Tasks may queue one another without end, so all that are added share one limit. */
static bool is_past_shared_limit(quietus__pool_list *list) {
  if (list->owed_tasks_run == 0)
    list->first_owed_tasks = atomic_load(&list->owed_tasks);
  if (list->owed_tasks_run++ <= list->first_owed_tasks)
    list->added_tasks_began_us = quietus__now_us();
  if ((quietus__now_us() - list->added_tasks_began_us) / 1000 <= quietus__limits().must_finish_ms)
    return false;
  quietus__say(QUIETUS__FAILURE, "must-finish tasks keep being queued; the rest were abandoned");
  atomic_store(&list->owed_tasks, 0);
  return true;
}

bool quietus__run_owed_task(quietus__exit *current) {
  quietus__pool_list *list = all_pools();
  if (atomic_load(&list->owed_tasks) <= 0 || quietus__is_detaching() || is_past_shared_limit(list))
    return false;
  quietus__step_begin(current, (quietus__step){.kind = "must-finish task",
                                               .limit_ms = quietus__limits().must_finish_ms,
                                               .is_foreign = true,
                                               .watch = watch_owed_task,
                                               .on_cut = on_owed_task_cut});
  quietus_group *group = NULL;
  quietus__task owed = {0};
  quietus__acquire(&list->lock);
  for (quietus_pool *pool = list->first; pool && !group; pool = pool->next)
    group = take_owed_task(pool, &owed);
  quietus__release(&list->lock);
  if (group) {
    quietus__set_name(current->step_name, *owed.name ? owed.name : "unnamed task");
    quietus__say(QUIETUS__TRACE, "must-finish task '%s'", owed.name);
    /* As a region, so that the work which it starts must finish too. */
    quietus_must_finish_begin(owed.name);
    owed.body(owed.context);
    quietus_must_finish_end();
    quietus__detach(group->pool, &group->job, false);
  }
  quietus__step_end(current);
  return group != NULL;
}

static size_t size_of_group(const quietus_pool *pool) {
  return sizeof(quietus_group) + pool->lane_count * sizeof(quietus__lane);
}

static void empty_group(quietus_group *group, quietus_pool *pool) {
  memset(&group->owed, 0, size_of_group(pool) - offsetof(quietus_group, owed));
  group->job = (quietus__job){.help = help_group, .is_group = true};
  atomic_store(&group->is_listed, false);
  atomic_store(&group->fork_depth, pool->threads->fork_depth);
}

quietus_status quietus_group_create(quietus_group **group, quietus_pool *pool) {
  if (!group || !pool)
    return QUIETUS_INVALID_ARGUMENT;
  *group = calloc(1, size_of_group(pool));
  if (!*group)
    return QUIETUS_NO_RESOURCES;
  (*group)->pool = pool;
  empty_group(*group, pool);
  return QUIETUS_OK;
}

/* In a forked child, the tasks that it held are the parent's. */
static quietus_status enter_group(quietus_group *group, quietus__thread **self) {
  /* The workers are dead, perhaps in the middle of a task or with a lock. */
  if (quietus__is_detaching())
    return QUIETUS_INVALID_STATE;
  if (is_inherited(group)) {
    quietus__acquire(&group->pool->lock);
    if (is_inherited(group)) {
      group->has_lost_tasks = atomic_load(&group->is_listed) || atomic_load(&group->job.attached);
      empty_group(group, group->pool);
    }
    quietus__release(&group->pool->lock);
  }
  return quietus__enter_pool(group->pool, self);
}

static void announce_lane(quietus_group *group, quietus__lane *lane) {
  quietus__acquire(&group->pool->lock);
  quietus__acquire(&lane->lock);
  lane->is_announced = true;
  quietus__release(&lane->lock);
  atomic_store(&group->is_listed, true);
  quietus__list_job(group->pool, &group->job);
  quietus__thread *waiter = atomic_load(&group->job.waiter);
  quietus__release_and_wake(group->pool);
  if (waiter)
    quietus__wakeup_poke(&waiter->wakeup);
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
  if (lane == &group->owed) {
    atomic_store(&group->may_owe, true);
    atomic_fetch_add(&group->pool->list->owed_tasks, 1);
  }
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
  quietus__thread *self;
  quietus_task_options chosen;
  quietus_status status = enter_group(group, &self);
  if (status != QUIETUS_OK || (status = quietus__resolve_options(options, self, &chosen)) != 0)
    return status;
  if (atomic_load(&group->pool->threads->stop.is_final))
    atomic_store(&group->has_late_tasks, true);
  quietus__task task = {body, context, chosen.name, chosen.flags};
  if (chosen.flags != QUIETUS_MUST_FINISH)
    return queue_task(group, &group->lanes[quietus__lane_of(group->pool, self)], task);
  /* The region makes sure that a task reported as queued is one that the exit will see. */
  quietus_must_finish_begin(chosen.name);
  status = queue_task(group, &group->owed, task);
  quietus_must_finish_end();
  return status;
}

static bool has_tasks_or_is_done(quietus__job *job) {
  return atomic_load(&((quietus_group *)job)->is_listed) || !atomic_load(&job->attached);
}

static bool is_inside(const quietus__thread *self, const quietus__job *job) {
  const quietus__frame *frame = self->frame;
  while (frame && frame->job != job)
    frame = frame->outer;
  return frame != NULL;
}

static bool start_waiting(quietus_group *group, quietus__thread *self) {
  quietus__acquire(&group->pool->lock);
  bool is_allowed = !is_inside(self, &group->job) && !atomic_load(&group->job.waiter);
  if (is_allowed) {
    atomic_store(&group->job.waiter, self);
    atomic_store(&group->job.holds_up_task, quietus__is_in_needed_task(self));
  }
  /* During an exit, the workers have passed this group by until now. */
  if (group->job.link && quietus__is_needed_job(&group->job))
    quietus__release_and_wake(group->pool);
  else
    quietus__release(&group->pool->lock);
  return is_allowed;
}

/* Checks for the end and stands down under one hold of the lock. */
static bool stop_waiting(quietus_group *group, bool regardless) {
  quietus__acquire(&group->pool->lock);
  bool is_done = regardless || (!group->job.link && !atomic_load(&group->job.attached));
  if (is_done) {
    atomic_store(&group->job.waiter, NULL);
    atomic_store(&group->job.holds_up_task, false);
  }
  quietus__release(&group->pool->lock);
  return is_done;
}

quietus_status quietus_group_wait(quietus_group *group) {
  quietus__thread *self;
  quietus_status status = group ? enter_group(group, &self) : QUIETUS_INVALID_ARGUMENT;
  if (status != QUIETUS_OK)
    return status;
  if (!start_waiting(group, self))
    return QUIETUS_INVALID_STATE;
  bool can_finish;
  do {
    help_group(&group->job, self);
    can_finish = quietus__await_job(self, &group->job, has_tasks_or_is_done);
  } while (!stop_waiting(group, !can_finish));
  can_finish = can_finish && !group->has_lost_tasks;
  group->has_lost_tasks = false;
  return can_finish ? QUIETUS_OK : QUIETUS_INVALID_STATE;
}

static void free_spares(quietus__lane *lane) {
  while (lane->spare)
    free(quietus__take_spare(lane));
}

/* A destructor must not start the work that the exit dropped, unless it has added to it or would
 * have waited for it in a plain return from main. */
static bool is_dropped(quietus_group *group) {
  return quietus__is_exiting_thread() && atomic_load(&quietus__the_stop()->is_final) &&
         !atomic_load(&group->has_late_tasks) && !quietus__process()->current.is_return_from_main;
}

void quietus_group_destroy(quietus_group *group) {
  if (!group || is_dropped(group) || quietus_group_wait(group) != QUIETUS_OK)
    return;
  free_spares(&group->owed);
  for (unsigned i = 0; i < group->pool->lane_count; i++)
    free_spares(&group->lanes[i]);
  free(group);
}
