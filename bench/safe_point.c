/* Prints the nanoseconds of a loop's turn, empty and with a safe point. */
#include "os/clock.h"

#include <quietus/quietus.h>

#include <stdio.h>

enum { TURNS = 20000000, ROUNDS = 15 };

static inline double time_turn(bool with_safe_point) {
  uint64_t began = quietus__now_ns();
  for (unsigned i = 0; i < TURNS; i++) {
    __asm__ volatile("");
    if (with_safe_point)
      quietus_safe_point();
  }
  return (double)(quietus__now_ns() - began) / (double)TURNS;
}

int main(void) {
  for (int round = 0; round < ROUNDS; round++) {
    printf("quietus\t%.4f\n", time_turn(true));
    printf("empty loop\t%.4f\n", time_turn(false));
  }
  return 0;
}
