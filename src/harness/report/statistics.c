#include "report/statistics.h"

#include <math.h>

static const double significance = 0.05;
static const int64_t most_cycles = 1000000000;

static double log_choose(int64_t from, int64_t count) {
  return lgamma((double)from + 1) - lgamma((double)count + 1) - lgamma((double)(from - count) + 1);
}

/* The rate is above failures/cycles, so the terms shrink from there down. */
static double chance_of_at_most(tally seen, double rate) {
  double sum = 0,
         term = exp(log_choose(seen.cycles, seen.failures) + (double)seen.failures * log(rate) +
                    (double)(seen.cycles - seen.failures) * log1p(-rate));
  for (int64_t count = seen.failures; count >= 0 && term > sum * 1e-12; count--) {
    sum += term;
    term *= (double)count / (double)(seen.cycles - count + 1) * (1 - rate) / rate;
  }
  return sum;
}

static double upper_bound(tally seen, double chance) {
  if (seen.failures >= seen.cycles)
    return 1;
  double low = (double)seen.failures / (double)seen.cycles, high = 1;
  for (int step = 0; step < 50; step++) {
    double middle = (low + high) / 2;
    *(chance_of_at_most(seen, middle) > chance ? &low : &high) = middle;
  }
  return high;
}

interval rate_interval(tally seen) {
  if (seen.failures <= 0)
    return (interval){0, upper_bound((tally){0, seen.cycles}, significance)};
  return (interval){
      1 - upper_bound((tally){seen.cycles - seen.failures, seen.cycles}, significance / 2),
      upper_bound(seen, significance / 2)};
}

double chance_of_luck(tally before, tally after) {
  if ((double)after.failures * (double)before.cycles >=
      (double)before.failures * (double)after.cycles)
    return 1;
  int64_t failures = before.failures + after.failures;
  double sum = 0, term = 1;
  for (int64_t count = after.failures;
       count >= 0 && failures - count <= before.cycles && term > sum * 1e-12; count--) {
    term = exp(log_choose(after.cycles, count) + log_choose(before.cycles, failures - count) -
               log_choose(before.cycles + after.cycles, failures));
    sum += term;
  }
  return sum;
}

int64_t clean_cycles_needed(tally before, tally after) {
  int64_t low = 0, high = most_cycles;
  if (chance_of_luck(before, (tally){after.failures, after.cycles + high}) >= significance)
    return -1;
  while (low < high) {
    int64_t middle = (low + high) / 2;
    if (chance_of_luck(before, (tally){after.failures, after.cycles + middle}) < significance)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}
