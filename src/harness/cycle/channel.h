/* A runner's standard input and output. */
#ifndef QUIETUS_HARNESS_CHANNEL_H
#define QUIETUS_HARNESS_CHANNEL_H

#include "cycle/record.h"

void channel_open(void);
/* Blocks. NULL once the other end has closed or died. */
json_t *channel_receive(void);
void channel_send(const message *content);
/* A message has been read but not yet received. */
bool channel_has_message(void);

/* The platform's part. */
void channel_start_reading(void);
size_t channel_read(char *bytes, size_t capacity);
void channel_write(const char *bytes, size_t size);
#ifdef _WIN32
/* Set while channel_read would not block. NULL if the channel is not open. */
void *channel_ready_event(void);
#endif

#endif
