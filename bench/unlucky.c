/* unlucky.exe WORK_MS: works that long and exits, and hangs about once in 2,000 runs: its worker is
 * killed in the moment for which it holds a lock that a DLL's destructor needs. */
#include "hazard.h"
#include "os/clock.h"
#include "support.h"

#include <stdatomic.h>

/* This sets the rate. */
enum { GAP_NS = 8000 };

static const hazard *lock;
static atomic_int rounds;

static void work_for(uint64_t duration_ns) {
  for (uint64_t until = quietus__now_ns() + duration_ns; quietus__now_ns() < until;)
    continue;
}

THREAD(serve) {
  for (;; atomic_fetch_add(&rounds, 1)) {
    lock->hold();
    lock->release();
    work_for(GAP_NS);
  }
  return context != NULL;
}

int main(int count, char **arguments) {
  require(count == 2, "usage: unlucky WORK_MS\n");
  work_for((uint64_t)atoi(arguments[1]) * 1000000);
  lock = choose_hazard("mutex");
  start_thread(serve, NULL);
  while (!atomic_load(&rounds))
    sleep_ms(0);
  return 0;
}
