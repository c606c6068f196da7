/* One command's settings as a JSON object, in a suite or a saved failure. Only the codecs include
 * this. */
#ifndef QUIETUS_HARNESS_CODEC_SETTINGS_H
#define QUIETUS_HARNESS_CODEC_SETTINGS_H

#include "records/settings.h"

#include <jansson.h>

/* The command, and those of its options that a suite could give. */
json_t *encode_settings(const command_settings *settings);
/* On top of what it has. Paths are relative to `base`. Returns NULL, or a complaint to free. */
char *decode_settings(json_t *json, const char *base, command_settings *settings);

#endif
