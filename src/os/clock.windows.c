#include "os/clock.h"

#include <windows.h>

uint64_t quietus__now_ns(void) {
  LARGE_INTEGER count, rate;
  QueryPerformanceCounter(&count);
  QueryPerformanceFrequency(&rate);
  return (uint64_t)(count.QuadPart / rate.QuadPart * 1000000000 +
                    count.QuadPart % rate.QuadPart * 1000000000 / rate.QuadPart);
}

void quietus__sleep_ms(unsigned duration) { Sleep(duration); }

void quietus__yield(void) { SwitchToThread(); }
