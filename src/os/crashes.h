#ifndef QUIETUS_OS_CRASHES_H
#define QUIETUS_OS_CRASHES_H

/* From now on a fault or an abort that would end the process calls the function instead, on the
 * thread that crashed and perhaps with little stack. It does not return. On POSIX a handler of the
 * program's own is left in place. */
void quietus__catch_crashes(void (*on_crash)(void));

#endif
