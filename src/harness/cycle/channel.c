#include "cycle/channel.h"

static buffer received;
static message next;

void channel_open(void) { channel_start_reading(); }

bool channel_has_message(void) { return next.json || decode_message(&received, &next); }

json_t *channel_receive(void) {
  while (!channel_has_message()) {
    char block[4096];
    size_t size = channel_read(block, sizeof block);
    if (!size)
      return NULL;
    buffer_add(&received, block, size);
  }
  json_t *json = json_incref(next.json);
  free_message(&next);
  return json;
}

void channel_send(const message *content) {
  buffer frame = {0};
  encode_message(content, &frame);
  channel_write(frame.bytes, frame.size);
  buffer_free(&frame);
}
