/* Time and the scheduler. Nothing here takes a lock or allocates. */
#ifndef QUIETUS_OS_CLOCK_H
#define QUIETUS_OS_CLOCK_H

#include <stdint.h>

/* Monotonic. */
uint64_t quietus__now_ns(void);
static inline uint64_t quietus__now_us(void) { return quietus__now_ns() / 1000; }
/* One turn of a busy wait, which lets the core's other thread run. */
void quietus__relax(void);
/* May return early. */
void quietus__sleep_ms(unsigned duration);
void quietus__yield(void);
/* The processors that this process may use. */
unsigned quietus__processor_count(void);

#endif
