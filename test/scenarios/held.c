/* held WAY HAZARD stuck|cooperative
 *
 * A worker holds what a library's destructor needs, and stdout's buffer has five bytes in it. A
 * stuck worker never lets go; a cooperative one does so between safe points. */
#include "hazard.h"
#include "ways.h"
#include "witness.h"

#include <stdatomic.h>

static const hazard *chosen;
static bool is_stuck;
static atomic_bool has_held;

static void *hold(void *unused) {
  quietus_thread_register("holder", QUIETUS_DISCARDABLE);
  while (!is_told_to_end()) {
    chosen->hold();
    atomic_store(&has_held, true);
    if (is_stuck)
      sleep_forever();
    sleep_ms(1);
    chosen->release();
    quietus_safe_point();
  }
  return unused;
}

int main(int count, char **arguments) {
  require(count == 4, "usage: held WAY HAZARD stuck|cooperative\n");
  chosen = choose_hazard(arguments[2]);
  is_stuck = is(arguments[3], "stuck");
  /* The grace only sets how long a stuck cycle takes. */
  quietus_configure(&(quietus_options){.grace_ms = is_stuck ? 40 : 2000});
  begin_testimony();
  start_holder(hold);
  while (!atomic_load(&has_held))
    sleep_ms(1);
  leave_by(arguments[1], 0);
}
