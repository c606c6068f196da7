/* What a cycle and a wrapped command have in common. */
#ifndef QUIETUS_HARNESS_CYCLE_START_H
#define QUIETUS_HARNESS_CYCLE_START_H

#include "cycle/observe.h"

/* tree_start, tried again after a passing failure. If it fails, the record says why. */
bool start_tree_patiently(const cycle_request *request, output **outputs, cycle_record *record);
/* Deals with TREE_ASKED. The observer may be NULL. */
void answer_probe(const cycle_request *request, observer *audit);

#endif
