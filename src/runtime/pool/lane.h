/* A queue of tasks, first in, first out. Its blocks are allocated outside its lock, which an exit
 * takes, and are reused until the group is destroyed. Every call here needs the lock. */
#ifndef QUIETUS_RUNTIME_POOL_LANE_H
#define QUIETUS_RUNTIME_POOL_LANE_H

#include "runtime/pool/job.h"

enum { QUIETUS__TASKS_PER_BLOCK = 127 };

typedef struct quietus__task {
  quietus_task_body body;
  void *context;
  const char *name;
  unsigned flags;
} quietus__task;

typedef struct quietus__block {
  struct quietus__block *next;
  unsigned taken, filled;
  quietus__task tasks[QUIETUS__TASKS_PER_BLOCK];
} quietus__block;

typedef struct quietus__lane {
  char apart[QUIETUS__CACHE_LINE];
  quietus__lock lock;
  bool is_announced;            /* its group is listed, and stays so until this is cleared */
  quietus__block *first, *last; /* no block in the queue is empty */
  quietus__block *spare;
} quietus__lane;

static inline void quietus__add_spare(quietus__lane *lane, quietus__block *block) {
  block->next = lane->spare;
  lane->spare = block;
}

static inline quietus__block *quietus__take_spare(quietus__lane *lane) {
  quietus__block *block = lane->spare;
  if (block)
    lane->spare = block->next;
  return block;
}

static inline void quietus__append_block(quietus__lane *lane, quietus__block *block) {
  block->next = NULL;
  *(lane->last ? &lane->last->next : &lane->first) = block;
  lane->last = block;
}

static inline quietus__block *quietus__take_first_block(quietus__lane *lane) {
  quietus__block *block = lane->first;
  lane->first = block->next;
  if (!lane->first)
    lane->last = NULL;
  return block;
}

/* The place for one more task, or NULL if the lane needs a spare block first. */
static inline quietus__task *quietus__push_task(quietus__lane *lane) {
  if (!lane->last || lane->last->filled == QUIETUS__TASKS_PER_BLOCK) {
    quietus__block *fresh = quietus__take_spare(lane);
    if (!fresh)
      return NULL;
    fresh->taken = fresh->filled = 0;
    quietus__append_block(lane, fresh);
  }
  return &lane->last->tasks[lane->last->filled++];
}

static inline quietus__task quietus__first_task(const quietus__lane *lane) {
  return lane->first->tasks[lane->first->taken];
}

static inline void quietus__drop_first_task(quietus__lane *lane) {
  if (++lane->first->taken == lane->first->filled)
    quietus__add_spare(lane, quietus__take_first_block(lane));
}

#endif
