/* The executable or library that holds this copy of Quietus. */
#ifndef QUIETUS_OS_MODULE_H
#define QUIETUS_OS_MODULE_H

#include <stdbool.h>
#include <stddef.h>

/* The runtime supplies these three. The first is called before the module's own constructors. The
 * second is called by exit() after the executable's destructors, once asked for below. */
void quietus__on_load(void);
void quietus__on_destructors_done(void);
void quietus__on_fork_child(void);

/* Keeps the module loaded for good and returns the state that the process's first copy offered.
 * Copies with another mark are from other releases, and do not share. */
void *quietus__module_share(void *state, size_t mark);
bool quietus__module_is_executable(void);
void quietus__module_follow_destructors(void);
/* ExitProcess has killed the other threads, and is running DLL destructors. */
bool quietus__is_detaching(void);
/* No thread can start or end until the caller has returned to the loader. */
bool quietus__is_inside_loader(void);

#endif
