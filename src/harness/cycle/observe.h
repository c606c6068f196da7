/* Turns the probes' log into an audit's observations. */
#ifndef QUIETUS_HARNESS_CYCLE_OBSERVE_H
#define QUIETUS_HARNESS_CYCLE_OBSERVE_H

#include "records/cycle.h"

typedef struct observer observer;

/* Empties the log for the request's probe. Returns an observer for an audit, and otherwise NULL. */
observer *prepare_log(const cycle_request *request);
/* Answers ASK_EXIT and ASK_LAST_CALL. */
void observe_exit(observer *audit, const probe_mailbox *mailbox);
/* Frees the observer. */
observations *finish_observing(observer *audit, const cycle_request *request);

#endif
