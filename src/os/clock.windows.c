#include "os/clock.h"

#include <windows.h>

uint64_t quietus__now_ns(void) {
  LARGE_INTEGER count, rate;
  QueryPerformanceCounter(&count);
  QueryPerformanceFrequency(&rate);
  return (uint64_t)(count.QuadPart / rate.QuadPart * 1000000000 +
                    count.QuadPart % rate.QuadPart * 1000000000 / rate.QuadPart);
}

void quietus__relax(void) { YieldProcessor(); }

void quietus__sleep_ms(unsigned duration) { Sleep(duration); }

void quietus__yield(void) { SwitchToThread(); }

unsigned quietus__processor_count(void) {
  DWORD_PTR allowed, system;
  unsigned count = 0;
  if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &system) && allowed != system)
    for (; allowed; allowed &= allowed - 1)
      count++;
  return count ? count : (unsigned)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}
