/* Requests to end that come from outside: Ctrl+C, a closed console, and POSIX's signals. */
#ifndef QUIETUS_OS_INTERRUPTS_H
#define QUIETUS_OS_INTERRUPTS_H

#include <stdbool.h>

/* The function is given the exit code that stands for the request, perhaps in a signal handler. A
 * signal that is ignored stays so. */
bool quietus__catch_interrupts(void (*on_interrupt)(int code));
/* Ends the process as that request would have with no handler. */
void quietus__die_of_interrupt(int code);

#endif
