/* Picking out the frames that matter. */
#ifndef QUIETUS_HARNESS_JUDGE_FRAMES_H
#define QUIETUS_HARNESS_JUDGE_FRAMES_H

#include "records/stacks.h"

/* Part of the system or of a C runtime. */
bool is_system_frame(const stack_frame *frame);
/* The C runtime's start-up and shut-down code, which is linked into every module. */
bool is_startup_frame(const stack_frame *frame);
/* How many of the innermost frames the exit called. The rest led to the exit. */
size_t count_called_frames(const stack_frame *frames, exit_phase phase);
/* The innermost frame of the program's own code, or NULL. */
const stack_frame *innermost_own_frame(const stack_frame *frames);
/* The outermost such frame that the exit called: the destructor or handler. NULL if the program's
 * code was not running. */
const stack_frame *handler_frame(const stack_frame *frames, exit_phase phase);
/* "function (file:line) in module", or as much of it as is known. Code from the standard library's
 * headers is passed over in favour of what it was inlined into. */
char *describe_place(const stack_frame *frame);
/* The same place in every cycle, and in every build that has names. The frame may be NULL. */
char *identify_frame(const stack_frame *frame);
/* Whether a function or module on the stack matches the pattern. */
bool stack_matches(const stack_frame *frames, const char *pattern);
/* A C runtime that is linked into the program has no exports, so its exit shows only once the
 * program's own symbols have been read. */
void notice_linked_exits(process_state *processes);

#endif
