#include "cycle/record.h"

#include <stdlib.h>
#include <string.h>

enum { FRAME_MARK = 0x31525151 };

/* Both ends run on one machine. */
typedef struct frame_header {
  uint32_t mark, json_size, excerpt_sizes[2];
} frame_header;

void encode_message(const message *content, buffer *frame) {
  char *json = json_dumps(content->json, JSON_COMPACT);
  frame_header header = {
      FRAME_MARK,
      (uint32_t)strlen(json),
      {(uint32_t)content->excerpts[0].size, (uint32_t)content->excerpts[1].size}};
  buffer_add(frame, &header, sizeof header);
  buffer_add_text(frame, json);
  for (size_t i = 0; i < 2; i++)
    buffer_add(frame, content->excerpts[i].bytes, content->excerpts[i].size);
  free(json);
}

bool decode_message(buffer *received, message *content) {
  frame_header header;
  if (received->size < sizeof header)
    return false;
  memcpy(&header, received->bytes, sizeof header);
  if (header.mark != FRAME_MARK)
    fatal("the runner is from another release, or something else wrote to its output: %.60s",
          received->bytes);
  size_t at = sizeof header + header.json_size;
  if (received->size < (uint64_t)at + header.excerpt_sizes[0] + header.excerpt_sizes[1])
    return false;
  *content =
      (message){.json = json_loadb(received->bytes + sizeof header, header.json_size, 0, NULL)};
  for (size_t i = 0; i < 2; at += header.excerpt_sizes[i++])
    buffer_add(&content->excerpts[i], received->bytes + at, header.excerpt_sizes[i]);
  buffer_drop_front(received, at);
  return true;
}

void free_message(message *content) {
  json_decref(content->json);
  buffer_free(&content->excerpts[0]);
  buffer_free(&content->excerpts[1]);
  content->json = NULL;
}
