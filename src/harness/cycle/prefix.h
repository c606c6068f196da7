/* Readying the platform's own state for thousands of starts. */
#ifndef QUIETUS_HARNESS_CYCLE_PREFIX_H
#define QUIETUS_HARNESS_CYCLE_PREFIX_H

/* Removes from a new Wine prefix what every start would search. Does nothing anywhere else. */
void trim_prefix(void);

#endif
