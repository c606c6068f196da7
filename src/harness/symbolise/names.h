/* Which of the symboliser's names can be believed. */
#ifndef QUIETUS_HARNESS_SYMBOLISE_NAMES_H
#define QUIETUS_HARNESS_SYMBOLISE_NAMES_H

#include "codec/symbols.h"

/* The answers for a frame's address, for the start of its function, and for the byte before that.
 * The last two are empty if the start is not known. Returns whether the frame gained anything. */
bool name_frame(stack_frame *frame, const symbol_answer *here, const symbol_answer *at_start,
                const symbol_answer *before_start);

#endif
