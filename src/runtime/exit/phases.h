/* The phases that sequence.c runs. A take-over or a signal handler may cut any of them short, so
 * each can be entered again and goes on from where it was. */
#ifndef QUIETUS_RUNTIME_EXIT_PHASES_H
#define QUIETUS_RUNTIME_EXIT_PHASES_H

#include "runtime/exit/state.h"

#define QUIETUS__FALLING_BACK "falling back to terminate"

/* stopping.c */
void quietus__stop_threads(quietus__exit *current);
/* The must-finish tasks that hooks and destructors have queued. */
void quietus__run_late_tasks(quietus__exit *current);
/* A known thread that has not stopped, or NULL. */
quietus__thread *quietus__find_straggler(quietus__exit *current);

/* hooks.c */
void quietus__run_hooks(quietus__exit *current);
bool quietus__has_hooks(void);

/* destructors.c. If they are to run, the first calls exit and does not return. */
void quietus__run_destructors(quietus__exit *current);
void quietus__stop_released_threads(quietus__exit *current);

/* flush.c. The first is for each thread as it enters an exit, perhaps from a signal handler. */
void quietus__drop_interrupted_output(void);
void quietus__flush_streams(quietus__exit *current);
/* The last resort, for those that cannot be listed. If it sticks, fopen sticks too. */
void quietus__flush_unlisted_streams(quietus__exit *current);

/* profiles.c */
void quietus__write_profiles(quietus__exit *current);
void quietus__check_leaks(quietus__exit *current);

#endif
