/* Exact binomial statistics. No approximation holds at the rates that matter here. */
#ifndef QUIETUS_HARNESS_REPORT_STATISTICS_H
#define QUIETUS_HARNESS_REPORT_STATISTICS_H

#include <stdint.h>

typedef struct tally {
  int64_t failures, cycles;
} tally;

typedef struct interval {
  double low, high;
} interval;

/* Clopper-Pearson at 95%: one-sided with no failures, and two-sided otherwise. */
interval rate_interval(tally seen);
/* Fisher's exact test: the chance of so few failures after, if nothing had changed. */
double chance_of_luck(tally before, tally after);
/* How many further cycles, all clean, would bring that chance under 5%; -1 if none would. */
int64_t clean_cycles_needed(tally before, tally after);

#endif
