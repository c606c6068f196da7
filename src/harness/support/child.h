/* The command's own child processes: runners, Wine and the symboliser. */
#ifndef QUIETUS_HARNESS_CHILD_H
#define QUIETUS_HARNESS_CHILD_H

#include "support/json.h"

#include <uv.h>

/* A launch is {words: [WORD], environment?: {NAME: VALUE}, fixed_addresses?}. Fills in the rest of
 * the options and returns libuv's result. */
int start_child(uv_loop_t *loop, uv_process_t *process, const json_t *launch,
                uv_process_options_t options);
/* Runs it to its end. The input and output may be NULL. Returns its status, or -1. */
int64_t run_child(const json_t *launch, const char *input, buffer *output);

/* A read callback's allocator: one block, shared by every stream. */
void lend_block(uv_handle_t *handle, size_t wanted, uv_buf_t *block);
/* Takes over the bytes. */
void send_bytes(uv_stream_t *stream, buffer *bytes);

#endif
