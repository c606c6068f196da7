#ifndef QUIETUS_RUNTIME_PROFILES_H
#define QUIETUS_RUNTIME_PROFILES_H

#include "runtime/state.h"

/* Writes the coverage and profile data whose own destructors the last call will skip, once each. */
void quietus__write_profiles(quietus__state *state, quietus_strategy strategy,
                             bool executable_has_finished);
/* LeakSanitizer reports from atexit, and ends the process itself if it finds a leak. */
void quietus__check_leaks(quietus__state *state);

#endif
