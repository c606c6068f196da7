/* With the linker's --wrap=main, a return from main leaves through quietus_return_from_main. */
#include "os/cxx_streams.h"

#include <quietus/exit.h>

#include <stdlib.h>

static int flush_cxx_streams(void *unused) {
  if (!quietus__flush_cxx_streams())
    quietus__report_lost_buffer("std::cout", "a write failed, or its badbit was set");
  return unused != NULL;
}

/* libstdc++ may leave its flush to a library's destructor, which the strategy may skip. A hook that
 * is added now runs after the last of the executable's. */
static void add_late_hook(void) { quietus_add_hook("flush std::cout", flush_cxx_streams, NULL); }

// NOLINTBEGIN(bugprone-reserved-identifier)
int __real_main(int count, char **arguments, char **environment);
int __wrap_main(int count, char **arguments, char **environment);

int __wrap_main(int count, char **arguments, char **environment) {
  atexit(add_late_hook);
  quietus_return_from_main(__real_main(count, arguments, environment));
}
// NOLINTEND(bugprone-reserved-identifier)
