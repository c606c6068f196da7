/* What the probe needs of the system. None of it calls a function that the probe hooks. */
#ifndef QUIETUS_PROBE_PLATFORM_H
#define QUIETUS_PROBE_PLATFORM_H

#include "probe/log.h"

uint32_t platform_process_id(void);
uint32_t platform_thread_id(void);
uint64_t platform_thread_handle(void);
bool platform_is_main_thread(void);
probe_thread *platform_current(void);
void platform_set_current(probe_thread *thread);
/* Return addresses, innermost first. */
uint32_t platform_backtrace(uint64_t frames[PROBE_MAX_FRAMES]);
uint64_t platform_now_ms(void);
void platform_sleep_ms(unsigned duration);
bool platform_is_detaching(void);
bool platform_holds_loader_lock(void);
bool platform_has_other_threads(void);
/* False if it has gone, as it has for a process that `quietus run` left behind. */
bool platform_wake_runner(const probe_log *log);

#endif
