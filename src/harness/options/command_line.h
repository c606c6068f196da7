#ifndef QUIETUS_HARNESS_OPTIONS_COMMAND_LINE_H
#define QUIETUS_HARNESS_OPTIONS_COMMAND_LINE_H

#include "options/settings.h"

/* The words that are not options go, unchecked, in the command. For a subcommand that runs one, the
 * first such word ends the options. Returns NULL, or a complaint to free. */
char *parse_command_line(char *const *words, unsigned place, command_settings *settings);

#endif
