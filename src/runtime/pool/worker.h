/* A pool's workers, from start to join. */
#ifndef QUIETUS_RUNTIME_POOL_WORKER_H
#define QUIETUS_RUNTIME_POOL_WORKER_H

#include "runtime/pool/job.h"

/* Those that it could start stay, whatever the status. */
quietus_status quietus__start_workers(quietus_pool *pool);
/* For each call that hands out work: enrols the caller, and gives a forked child new workers. */
quietus_status quietus__enter_pool(quietus_pool *pool, quietus__thread **self);
/* With `only_idle`, it leaves those that have the user's work on their stacks. */
void quietus__join_workers(quietus_pool *pool, bool only_idle);
/* Lets the workers end by themselves. The last of them frees the pool. */
void quietus__orphan_workers(quietus_pool *pool);

#endif
