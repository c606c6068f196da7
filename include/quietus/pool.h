/* A thread pool that an exit can stop. Workers have a safe point between chunks and tasks, and
 * queued work is dropped at exit. A thread that uses the pool becomes known, as discardable, and
 * each call that waits is a safe point for it: hold no lock across one. Inside a needed task, a
 * successful exit lets those calls finish. */
#ifndef QUIETUS_POOL_H
#define QUIETUS_POOL_H

#include <quietus/threads.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct quietus_pool quietus_pool;
typedef struct quietus_group quietus_group;

#define QUIETUS_MAX_POOL_THREADS 512

typedef struct quietus_pool_options {
  unsigned threads;  /* counting the caller, which works too; 0 means one for each processor */
  size_t stack_size; /* of each worker, in bytes; 0 means the platform's default */
  const char *name;  /* of the workers in messages; copied */
} quietus_pool_options;

/* The options may be NULL. */
QUIETUS_API quietus_status quietus_pool_create(quietus_pool **created,
                                               const quietus_pool_options *options);
/* Joins the workers. Destroy the pool's groups first, and do not call it from the pool's own
 * work. No call is needed before an exit; during one, anyone's, it does nothing. In DllMain
 * it lets the workers end by themselves. NULL is ignored. */
QUIETUS_API void quietus_pool_destroy(quietus_pool *pool);
QUIETUS_API unsigned quietus_pool_threads(const quietus_pool *pool);

typedef struct quietus_task_options {
  const char *name; /* for messages; must stay valid until the work has finished */
  unsigned flags;   /* QUIETUS_DISCARDABLE or QUIETUS_MUST_FINISH */
  size_t grain;     /* parallel-for: items in a chunk; 0 adapts, up to 4,096 */
} quietus_task_options;

typedef void (*quietus_range_body)(void *context, size_t begin, size_t end);
typedef void (*quietus_task_body)(void *context);

/* Calls the body on disjoint chunks that cover [begin, end), and returns when all are done. It
 * nests. The options may be NULL. A body must not throw or longjmp out. */
QUIETUS_API quietus_status quietus_parallel_for(quietus_pool *pool, size_t begin, size_t end,
                                                quietus_range_body body, void *context,
                                                const quietus_task_options *options);

QUIETUS_API quietus_status quietus_group_create(quietus_group **group, quietus_pool *pool);
/* Queues a task, from any thread, the group's own tasks included. The options may be NULL. */
QUIETUS_API quietus_status quietus_group_run(quietus_group *group, quietus_task_body body,
                                             void *context, const quietus_task_options *options);
/* Works on the group's tasks until none is queued or running. One thread waits at a time, and
 * not from one of the group's own tasks: either is QUIETUS_INVALID_STATE. So is a forked child's
 * first wait, if tasks were left behind in the parent. */
QUIETUS_API quietus_status quietus_group_wait(quietus_group *group);
/* Waits, then frees the group. NULL is ignored. In a hook or destructor under quietus_exit it
 * leaves the tasks that the exit dropped, unless more have been queued since. */
QUIETUS_API void quietus_group_destroy(quietus_group *group);

#ifdef __cplusplus
}
#endif

#endif
