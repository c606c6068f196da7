/* Picking out the frames that matter. */
#ifndef QUIETUS_HARNESS_FRAMES_H
#define QUIETUS_HARNESS_FRAMES_H

#include "support/json.h"

/* The C runtime's start-up and shut-down code, which is linked into every module. */
bool is_startup_frame(const json_t *frame);
/* The innermost frame of the program's own code, or NULL. */
const json_t *innermost_own_frame(const json_t *frames);
/* The outermost such frame that the exit called: the destructor or handler. NULL if the program's
 * code was not running. */
const json_t *handler_frame(const json_t *frames);
/* "function (file:line) in module", or as much of it as is known. Code from the standard library's
 * headers is passed over in favour of what it was inlined into. */
char *describe_place(const json_t *frame);
/* The same place in every cycle, and in every build that has names. */
char *identify_frame(const json_t *frame);
/* Whether a function or module on the stack matches the pattern. */
bool stack_matches(const json_t *frames, const char *pattern);

#endif
