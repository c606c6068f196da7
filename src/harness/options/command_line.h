#ifndef QUIETUS_HARNESS_COMMAND_LINE_H
#define QUIETUS_HARNESS_COMMAND_LINE_H

#include "options/settings.h"

/* The words that are not options go, unchecked, in "command". For a subcommand that runs one, the
 * first such word ends the options. --help sets "help". Returns NULL, or a complaint to free. */
char *parse_command_line(char *const *words, unsigned place, json_t *settings);

#endif
