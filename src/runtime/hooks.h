#ifndef QUIETUS_RUNTIME_HOOKS_H
#define QUIETUS_RUNTIME_HOOKS_H

#include "runtime/state.h"

bool quietus__has_hooks(quietus__state *state);
/* Those that are left, newest first. */
void quietus__run_hooks(quietus__state *state);

#endif
