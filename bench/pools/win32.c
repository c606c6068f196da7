/* One work object, submitted once for each task: the cheapest way that the Win32 pool has. */
#include "peer.h"

#include <stdatomic.h>
#include <windows.h>

static TP_CALLBACK_ENVIRON environment;
static atomic_size_t next_item;

static void start(unsigned threads, unsigned variant) {
  (void)variant;
  PTP_POOL pool = CreateThreadpool(NULL);
  SetThreadpoolThreadMaximum(pool, threads);
  SetThreadpoolThreadMinimum(pool, threads);
  InitializeThreadpoolEnvironment(&environment);
  SetThreadpoolCallbackPool(&environment, pool);
}

static void CALLBACK run_next(PTP_CALLBACK_INSTANCE instance, void *items, PTP_WORK work) {
  (void)instance;
  (void)work;
  run_task((uint32_t *)items + atomic_fetch_add(&next_item, 1));
}

static void run_tasks(uint32_t *items, size_t count) {
  atomic_store(&next_item, 0);
  PTP_WORK work = CreateThreadpoolWork(run_next, items, &environment);
  while (count--)
    SubmitThreadpoolWork(work);
  WaitForThreadpoolWorkCallbacks(work, FALSE);
  CloseThreadpoolWork(work);
}

const peer this_peer = {start, NULL, run_tasks, NULL};
