/* A helper process that outlives this one and takes on the cost of unmapping its memory. */
#ifndef QUIETUS_OS_REAPER_H
#define QUIETUS_OS_REAPER_H

#include <stdbool.h>

/* Whether there is enough memory to gain from one, and the caller holds no robust mutex. */
bool quietus__reaper_would_help(void);
/* Notes which mappings are the program's own code and data. It takes the loader's lock. */
bool quietus__reaper_prepare(void);
/* Ends the process, with a helper if one can be had. No other thread may be running. */
void quietus__exit_with_reaper(int code);

#endif
