/* This process's part of the log. */
#ifndef QUIETUS_PROBE_USES_H
#define QUIETUS_PROBE_USES_H

#include "probe/log.h"

/* Both NULL while the probe is idle. */
extern probe_log *probe_shared;
extern probe_process *probe_own;

void probe_open_process(probe_log *log);
/* NULL while the probe is idle or the log is full. */
probe_thread *probe_self(void);
exit_phase probe_phase_of(const probe_thread *thread);
uint64_t probe_tick(void);

/* The record of this call on this object, made with the caller's stack if it is the first. */
probe_use *probe_record(probe_thread *thread, probe_call call, uint64_t object);
/* A record of its own, whatever came before. */
probe_use *probe_append(probe_thread *thread, probe_call call, uint64_t object);

/* A lock in the range that another live thread has used, or 0. */
uint64_t probe_find_shared_object(const probe_thread *thread, uint64_t begin, uint64_t size);

#endif
