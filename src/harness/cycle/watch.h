/* `quietus run`'s part of this stage: a command that runs as if we were not there. */
#ifndef QUIETUS_HARNESS_WATCH_H
#define QUIETUS_HARNESS_WATCH_H

#include "support/json.h"

/* request: as for a cycle, with limit_ms 0 for none, keep_going, and stop_file, whose
 *          appearance ends the tree.
 * event:   {ending: "stuck" | "doubtful" | "timeout", processes, ended_with?}, passed on before
 *          anything is killed.
 * Returns {code, signal?}, or {error}. */
json_t *watch_command(const json_t *request, void (*report)(json_t *event, void *context),
                      void *context);

#endif
