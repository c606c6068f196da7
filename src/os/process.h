/* The ways out of the process, and what is needed on the way. None takes a user-mode lock or
 * allocates, except the last calls that run other people's code. */
#ifndef QUIETUS_OS_PROCESS_H
#define QUIETUS_OS_PROCESS_H

#include <quietus/exit.h>

/* The strategy that really happens here. */
quietus_strategy quietus__effective_strategy(quietus_strategy asked);
const char *quietus__last_call_name(quietus_strategy strategy);
QUIETUS_NORETURN void quietus__last_call(quietus_strategy strategy, int code);
/* The nearest code that a parent sees as non-zero exactly when this one is. */
int quietus__visible_code(int code);

/* Straight to the standard error handle, past stdio. */
void quietus__write_error(const char *text, size_t size);

/* Where a write to a closed pipe would kill the process, calls the function instead, in a signal
 * handler; the write then fails. */
void quietus__defer_pipe_signal(void (*on_signal)(int));
/* Lets that signal have its effect now. */
void quietus__raise_pipe_signal(void);

#endif
