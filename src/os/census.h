/* What the system knows of this process's threads. Nothing here takes a lock or allocates. */
#ifndef QUIETUS_OS_CENSUS_H
#define QUIETUS_OS_CENSUS_H

#include "os/self.h"

typedef bool (*quietus__thread_test)(quietus__thread_id id);

#define QUIETUS__UNLISTED_THREAD ((quietus__thread_id) - 1)

/* The first live thread that passes the test, 0 for none, or QUIETUS__UNLISTED_THREAD when the
 * system will not list them. The system's own idle threads are left out. */
quietus__thread_id quietus__find_thread(quietus__thread_test test);
quietus__thread_id quietus__main_thread(void);

static inline bool quietus__is_another_thread(quietus__thread_id id) {
  return id != quietus__self_id();
}

static inline bool quietus__has_other_threads(void) {
  return quietus__find_thread(quietus__is_another_thread) != 0;
}

/* Inside a system call that writes. */
bool quietus__thread_is_writing(quietus__thread_id id);
/* False when ending the process now could catch the thread on its way into a wait, still holding
 * the lock that guards it. */
bool quietus__thread_is_settled(quietus__thread_id id);

#endif
