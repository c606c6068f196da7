/* OpenMP's threads count as blocked whenever they are outside your own loop bodies. */
#include <quietus/quietus.h>

#include <stdio.h>

int main(void) {
#pragma omp parallel num_threads(4)
  {
    quietus_thread_register("openmp", 0);
    /* Nobody exits before every thread is known. */
#pragma omp barrier
#pragma omp for schedule(dynamic) nowait
    for (int item = 0; item < 1000000000; item++) {
      quietus_safe_point();
      if (item == 1000) {
        fputs("hello", stdout);
        quietus_exit_with(QUIETUS_JOIN, 3);
      }
    }
    quietus_blocking_begin();
  }
  quietus_blocking_end();
  quietus_exit(0);
}
