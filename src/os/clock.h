/* Time and the scheduler. Nothing here takes a lock or allocates. */
#ifndef QUIETUS_OS_CLOCK_H
#define QUIETUS_OS_CLOCK_H

#include <stdint.h>

#define QUIETUS__FOREVER 0xffffffffU

/* Monotonic. */
uint64_t quietus__now_ns(void);
static inline uint64_t quietus__now_us(void) { return quietus__now_ns() / 1000; }
/* May return early. */
void quietus__sleep_ms(unsigned duration);
void quietus__yield(void);

#endif
