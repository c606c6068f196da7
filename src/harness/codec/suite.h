#ifndef QUIETUS_HARNESS_CODEC_SUITE_H
#define QUIETUS_HARNESS_CODEC_SUITE_H

#include "records/settings.h"

/* Appends each command's settings: the suite's defaults, and its own on top. Paths are relative to
 * `base`. Returns NULL, or a complaint to free. */
char *decode_suite(const char *text, const char *base, command_settings **commands);

#endif
