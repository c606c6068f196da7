/* late loaded|delayed|child: `rare mutex`, with its DLL loaded by hand, delay-loaded, or in a
 * child.
 */
#include "hazard.h"
#include "support.h"

#include <stdatomic.h>

static const hazard *chosen;
static atomic_int rounds;

THREAD(touch_periodically) {
  for ((void)context;; Sleep(8)) {
    chosen->hold();
    chosen->release();
    atomic_fetch_add(&rounds, 1);
  }
  return 0;
}

int main(int count, char **arguments) {
  require(count == 2, "usage: late loaded|delayed|child\n");
  if (is(arguments[1], "child"))
    return (int)_spawnl(_P_WAIT, arguments[0], "late", "loaded", NULL);
  require(!GetModuleHandleA("hazard.dll"), "the DLL is loaded already\n");
  if (is(arguments[1], "delayed")) {
    chosen = choose_hazard("mutex");
  } else {
    void (*found)(void) =
        (void (*)(void))GetProcAddress(LoadLibraryA("hazard.dll"), "choose_hazard");
    chosen = ((const hazard *(*)(const char *))found)("mutex");
  }
  start_thread(touch_periodically, NULL);
  while (atomic_load(&rounds) < 2)
    Sleep(1);
  _exit(0);
}
