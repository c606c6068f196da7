#include "os/watchdog.h"

#include "os/image.windows.h"

enum { START_PATIENCE_TICKS = 25, STACK_RESERVE = 1024 * 1024 };

static DWORD WINAPI stand_by(void *argument) {
  quietus__watchdog *watchdog = argument;
  /* A successor that starts too late must not tick beside a later one. */
  unsigned long vacant = 0;
  if (!atomic_compare_exchange_strong(&watchdog->thread, &vacant, GetCurrentThreadId()))
    Sleep(INFINITE);
  quietus__wakeup_poke(&watchdog->started);
  while (!atomic_load(&watchdog->is_armed))
    quietus__wakeup_wait(&watchdog->alarm, QUIETUS__FOREVER);
  for (;;) {
    Sleep(QUIETUS__TICK_MS);
    watchdog->tick();
  }
  return 0;
}

static void start_standby(quietus__watchdog *watchdog) {
  /* _beginthreadex would use the heap. */
  HANDLE thread = CreateThread(NULL, STACK_RESERVE, stand_by, watchdog,
                               STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
  if (thread)
    CloseHandle(thread);
}

void quietus__watchdog_open(quietus__watchdog *watchdog) {
  quietus__wakeup_open(&watchdog->alarm);
  quietus__wakeup_open(&watchdog->started);
  start_standby(watchdog);
  quietus__watchdog_settle(watchdog);
}

void quietus__watchdog_settle(quietus__watchdog *watchdog) {
  /* No thread starts while the loader lock is held. */
  if (atomic_load(&watchdog->thread) || quietus__holding_loader_lock())
    return;
  for (int i = 0; i < START_PATIENCE_TICKS && !atomic_load(&watchdog->thread); i++)
    quietus__wakeup_wait(&watchdog->started, QUIETUS__TICK_MS);
}

bool quietus__watchdog_arm(quietus__watchdog *watchdog) {
  atomic_store(&watchdog->is_armed, true);
  quietus__wakeup_poke(&watchdog->alarm);
  quietus__watchdog_settle(watchdog);
  return atomic_load(&watchdog->thread) != 0;
}

void quietus__watchdog_isolate(quietus__watchdog *watchdog) { (void)watchdog; }

bool quietus__watchdog_replace(quietus__watchdog *watchdog) {
  atomic_store(&watchdog->thread, 0);
  start_standby(watchdog);
  return quietus__watchdog_arm(watchdog);
}
