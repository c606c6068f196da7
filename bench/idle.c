/* A trivial program with an idle pool, which leaves by the way that its argument names. Built with
 * WITHOUT_QUIETUS, it has a plain idle thread and none of the library. */
#ifdef WITHOUT_QUIETUS
#include "support.h"

THREAD(idle) {
  if (!context)
    sleep_forever();
  return 0;
}

int main(void) {
  start_thread(idle, NULL);
#ifdef _WIN32
  TerminateProcess(GetCurrentProcess(), 0);
#endif
  _exit(0);
}
#else
#include "ways.h"

int main(int count, char **arguments) {
  quietus_pool *pool;
  require(count == 2 && !quietus_pool_create(&pool, &(quietus_pool_options){.threads = 2}),
          "no pool\n");
  leave_by(arguments[1], 0);
}
#endif
