/* Lines of KIND:PATTERN. A pattern, in which * stands for anything, is tried against each function
 * and module on a finding's exit-time stack. */
#ifndef QUIETUS_HARNESS_OPTIONS_SUPPRESSIONS_H
#define QUIETUS_HARNESS_OPTIONS_SUPPRESSIONS_H

#include "records/findings.h"

/* Appends to the rules. Returns NULL, or a complaint to free. */
char *parse_suppressions(const char *text, suppression **rules);
/* From each file; a complaint is fatal. */
suppression *load_suppressions(char *const *paths);

#endif
