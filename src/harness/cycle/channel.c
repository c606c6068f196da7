#include "cycle/channel.h"

#include "codec/message.h"

static buffer received;

bool channel_has_order(void) { return has_whole_message(&received); }

bool channel_receive(runner_order *order) {
  while (!decode_order(&received, order)) {
    char block[4096];
    size_t size = channel_read(block, sizeof block);
    if (!size)
      return false;
    buffer_add(&received, block, size);
  }
  return true;
}

void channel_send(const cycle_record *record) {
  buffer message = {0};
  encode_record(record, &message);
  channel_write(message.bytes, message.size);
  buffer_free(&message);
}
