#include "os/memory.h"

#include <windows.h>

void *quietus__map_memory(size_t size) {
  return VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}
