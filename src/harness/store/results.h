/* Results files. */
#ifndef QUIETUS_HARNESS_STORE_RESULTS_H
#define QUIETUS_HARNESS_STORE_RESULTS_H

#include "records/results.h"

/* Returns NULL, or a complaint to free. */
char *save_results(const char *path, const run_results *results);
/* Each path is a file or a saved failure's directory. Anything amiss is fatal. */
run_results load_results(char *const *paths);

#endif
