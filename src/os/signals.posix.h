#ifndef QUIETUS_OS_SIGNALS_POSIX_H
#define QUIETUS_OS_SIGNALS_POSIX_H

#include <stdbool.h>

/* False if the caller is surely not inside the handler of an asynchronous signal. */
bool quietus__may_be_in_signal_handler(void);

#endif
