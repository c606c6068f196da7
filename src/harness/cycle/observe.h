/* Turns the probes' log into an audit's raw observations.
 *
 * audit:   {processes: [process], unwatched: [NAME], overflowed}
 * process: {pid, name, exit_seen, modules: [PATH], threads: [thread], pairs: [pair],
 *           exits: [{call, code, id, frames}], unwritten?: {bytes, descriptor, call}}
 * thread:  as captured when the exit began, with `exiting` and created_at?: [frame]
 * pair:    {kind, call, count, hung, frames, other?: {id, standing, frames}, target?}
 */
#ifndef QUIETUS_HARNESS_OBSERVE_H
#define QUIETUS_HARNESS_OBSERVE_H

#include "probe/log.h"
#include "support/json.h"

typedef struct observer observer;

/* Empties the log for the request's probe. Returns an observer for an audit, and otherwise NULL. */
observer *prepare_log(const json_t *request);
/* Answers ASK_EXIT and ASK_LAST_CALL. */
void observe_exit(observer *audit, const probe_mailbox *mailbox);
/* Frees the observer. */
json_t *finish_observing(observer *audit);

#endif
