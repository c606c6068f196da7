/* Adds names and lines to raw frames, through llvm-symbolizer. Without it they stay raw. */
#ifndef QUIETUS_HARNESS_SYMBOLISE_SYMBOLISE_H
#define QUIETUS_HARNESS_SYMBOLISE_SYMBOLISE_H

#include "records/stacks.h"

/* Every frame anywhere inside the value. The directories are searched first. Returns whether any
 * frame gained a name or a line. */
bool symbolise(const schema *type, void *value, char *const *directories);

#endif
