#ifndef QUIETUS_OS_MEMORY_H
#define QUIETUS_OS_MEMORY_H

#include <stddef.h>

/* Zeroed pages that are never given back, or NULL. It takes no lock of the heap's. */
void *quietus__map_memory(size_t size);

#endif
