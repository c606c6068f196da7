/* Whether another thread could be holding something, and how to tell the user which. */
#ifndef QUIETUS_RUNTIME_EXIT_SAFETY_H
#define QUIETUS_RUNTIME_EXIT_SAFETY_H

#include "runtime/exit/message.h"
#include "runtime/exit/state.h"

/* A test for quietus__find_thread, whose context is the exit: it is not parked at a safe point. */
bool quietus__is_unsafe(quietus__thread_id id, const void *current);
/* Such a thread or 0, after a moment's wait for threads that are just ending or just blocking. */
quietus__thread_id quietus__await_safety(quietus__exit *current);
/* One line that blames the thread, which need not be known, and says what it lacks. */
void quietus__blame(quietus__severity severity, quietus__thread_id id, const char *consequence);

#endif
