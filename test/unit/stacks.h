/* Stacks written as text, for tables of cases. */
#ifndef QUIETUS_UNIT_STACKS_H
#define QUIETUS_UNIT_STACKS_H

#include "records/stacks.h"

#include <string.h>

/* From "module!function module ...", innermost first. A bare module is a frame with no name. */
static inline stack_frame *parse_stack(const char *text) {
  stack_frame *frames = NULL;
  for (; *text; text += strspn(text, " ")) {
    int whole = (int)strcspn(text, " "), module = (int)strcspn(text, " !");
    char *function =
        module < whole ? format_text("%.*s", whole - module - 1, text + module + 1) : NULL;
    APPEND(frames, (stack_frame){.module = format_text("%.*s", module, text),
                                 .offset = 0x1000,
                                 .function = function});
    text += whole;
  }
  return frames;
}

#endif
