/* The JSON of results and of saved failures. A decoder returns NULL, or a complaint to free that
 * reads on from the file's name. */
#ifndef QUIETUS_HARNESS_CODEC_STORED_H
#define QUIETUS_HARNESS_CODEC_STORED_H

#include "records/failure.h"
#include "records/settings.h"

void encode_results(const run_results *results, buffer *to);
char *decode_results(const char *text, run_results *results);

void encode_failure(const failure_manifest *manifest, const command_settings *settings, buffer *to);
/* Paths in the settings are relative to `base`. */
char *decode_failure(const char *text, const char *base, failure_manifest *manifest,
                     command_settings *settings);

#endif
