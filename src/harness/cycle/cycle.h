#ifndef QUIETUS_HARNESS_CYCLE_H
#define QUIETUS_HARNESS_CYCLE_H

#include "cycle/output.h"
#include "cycle/record.h"

/* Runs the request once and leaves nothing of it but what the request allows. False if the
 * channel closed meanwhile. */
bool run_cycle(json_t *request, message *record);

/* tree_start, tried again after a passing failure. Sets spawn_retries, and perhaps error. */
bool start_tree_patiently(const json_t *request, output *outputs[2], json_t *record);

/* Every process in the tree. `dump_path` may be NULL; it goes to the one most likely at fault. */
json_t *capture_tree(const char *dump_path);

#endif
