/* A runner's two pipes to the command. */
#ifndef QUIETUS_HARNESS_CYCLE_CHANNEL_H
#define QUIETUS_HARNESS_CYCLE_CHANNEL_H

#include "records/cycle.h"

/* Host descriptors are those of the Unix process that Wine runs this program in. */
void channel_open(int orders, int records, bool are_host_descriptors);
/* Blocks. False once the other end has closed or died. */
bool channel_receive(runner_order *order);
void channel_send(const cycle_record *record);
/* An order has been read but not yet received. */
bool channel_has_order(void);

/* The platform's part. */
size_t channel_read(char *bytes, size_t capacity);
void channel_write(const char *bytes, size_t size);
#ifdef _WIN32
/* Set while channel_read would not block. */
void *channel_ready_event(void);
#else
int channel_descriptor(void);
#endif

#endif
