/* What can go wrong between this process and whoever reads its output. */
#ifndef QUIETUS_OS_PIPES_H
#define QUIETUS_OS_PIPES_H

#include <stdbool.h>

/* Where a write to a closed pipe would kill the process, calls the function instead, in a signal
 * handler; the write then fails. */
void quietus__defer_pipe_signal(void (*on_signal)(int));
/* Lets that signal have its effect now. */
void quietus__raise_pipe_signal(void);

/* Closes this process's own ends for reading what is written to the descriptor, so that a write
 * goes on waiting only if another process could read it. True if it is known that none can. */
bool quietus__close_own_read_ends(int descriptor);

#endif
