/* Adds names and lines to raw frames, through llvm-symbolizer. Without it they stay raw.
 *
 * A frame gains `source`: [{function, file?, line?}], innermost first, and `function`, the one that
 * the others were inlined into. One whose file on disk is another build gains `stale` instead. */
#ifndef QUIETUS_HARNESS_SYMBOLISE_H
#define QUIETUS_HARNESS_SYMBOLISE_H

#include "support/json.h"

/* Every frame anywhere inside the value. The directories, which may be NULL, are searched first. */
void symbolise(json_t *value, const json_t *directories);

#endif
