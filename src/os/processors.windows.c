#include "os/processors.h"

#include <windows.h>

unsigned quietus__processor_count(void) {
  DWORD_PTR allowed, system;
  unsigned count = 0;
  if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &system) && allowed != system)
    for (; allowed; allowed &= allowed - 1)
      count++;
  if (!count)
    count = (unsigned)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
  /* Wine reports none where /sys is not mounted. */
  return count ? count : 1;
}
