#include "support/output.h"

#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

struct output {
  char *const *sought;
  bool *found;
  size_t overlap;  /* how much of one block a sought text could have begun in */
  bool pending_cr; /* the last block ended in a CR, which the next may pair with an LF */
  uint64_t size;
  XXH3_state_t *hash;
  buffer head, tail, window;
};

output *open_output(char *const *sought) {
  output *stream = allocate(sizeof *stream);
  *stream = (output){.sought = sought, .hash = XXH3_createState()};
  XXH3_64bits_reset(stream->hash);
  FOR_EACH_TEXT (text, sought) {
    APPEND(stream->found, false);
    if (strlen(text) > stream->overlap)
      stream->overlap = strlen(text);
  }
  return stream;
}

static void keep_last(buffer *bytes, size_t size) {
  if (bytes->size > size)
    buffer_drop_front(bytes, bytes->size - size);
}

static void examine_window(output *stream, size_t fresh_from) {
  buffer *window = &stream->window;
  XXH3_64bits_update(stream->hash, window->bytes + fresh_from, window->size - fresh_from);
  for (size_t i = 0; i < length_of(stream->sought); i++)
    if (find_bytes(window->bytes, window->size, stream->sought[i], strlen(stream->sought[i])))
      stream->found[i] = true;
  keep_last(window, stream->overlap);
}

/* Text mode on Windows writes CRLF, so checks see each as one LF. */
static void examine(output *stream, const char *bytes, const char *end) {
  size_t fresh_from = stream->window.size;
  buffer_add(&stream->window, "\r", stream->pending_cr && *bytes != '\n');
  stream->pending_cr = end[-1] == '\r';
  for (const char *cr; (cr = memchr(bytes, '\r', (size_t)(end - bytes))) != NULL; bytes = cr + 1)
    buffer_add(&stream->window, bytes, (size_t)(cr - bytes) + (cr + 1 < end && cr[1] != '\n'));
  buffer_add(&stream->window, bytes, (size_t)(end - bytes));
  examine_window(stream, fresh_from);
}

void add_output(output *stream, const char *bytes, size_t size) {
  if (!size)
    return;
  stream->size += size;
  examine(stream, bytes, bytes + size);
  size_t for_head =
      EXCERPT_HALF - stream->head.size < size ? EXCERPT_HALF - stream->head.size : size;
  size_t for_tail = size - for_head < EXCERPT_HALF ? size - for_head : EXCERPT_HALF;
  buffer_add(&stream->head, bytes, for_head);
  buffer_add(&stream->tail, bytes + size - for_tail, for_tail);
  if (stream->tail.size > (size_t)2 * EXCERPT_HALF)
    keep_last(&stream->tail, EXCERPT_HALF);
}

uint64_t output_size(const output *stream) { return stream->size; }

output_summary close_output(output *stream) {
  size_t fresh_from = stream->window.size;
  buffer_add(&stream->window, "\r", stream->pending_cr);
  examine_window(stream, fresh_from);
  keep_last(&stream->tail, EXCERPT_HALF);
  output_summary summary = {stream->size, XXH3_64bits_digest(stream->hash), stream->found,
                            stream->head};
  uint64_t left_out = stream->size - stream->head.size - stream->tail.size;
  if (left_out)
    buffer_format(&summary.excerpt, "\n[%" PRIu64 " bytes left out]\n", left_out);
  buffer_add(&summary.excerpt, stream->tail.bytes, stream->tail.size);
  XXH3_freeState(stream->hash);
  buffer_free(&stream->tail);
  buffer_free(&stream->window);
  free(stream);
  return summary;
}
