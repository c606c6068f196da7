/* What passes between the command and a runner, as JSON in frames.
 *
 * request: {program, arguments, directory, environment: ["NAME=VALUE"], library_path: [DIR],
 *           input?, limit_ms, limit_is_learnt, first_look_ms, sought: [{stream, text}],
 *           allowed: [NAME], probe, probe_library, seed, targets: [{site, page_offset, uses}],
 *           bare, dump?}
 *   or {limit_ms} alone, which replaces the limit of the cycle that is running.
 * record:  {spawn_retries, ending: "exited" | "stuck" | "timeout", code, signal?, time_us,
 *           stdout: output, stderr: output, found: [BOOL], leaked: [NAME], processes: [process],
 *           crash?, vanished?, audit?}
 *   or {error, spawn_retries} when the program could not be started.
 * output:  {size, hash}; the hash is of the bytes less any CR before an LF.
 */
#ifndef QUIETUS_HARNESS_RECORD_H
#define QUIETUS_HARNESS_RECORD_H

#include "support/json.h"

/* The start and the end of each output travel beside the JSON, which cannot hold raw bytes. */
typedef struct message {
  json_t *json;
  buffer excerpts[2];
} message;

void encode_message(const message *content, buffer *frame);
/* Takes one message off the front, if all of it has come. */
bool decode_message(buffer *received, message *content);
void free_message(message *content);

#endif
