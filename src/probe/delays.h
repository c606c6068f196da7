/* Amplification. It only ever makes a thread sleep, as a busy scheduler could, so each hang that
 * it shows can happen without it. The delays of one process add up to less than the runtime's
 * grace. Each call does nothing unless the probe is amplifying. */
#ifndef QUIETUS_PROBE_DELAYS_H
#define QUIETUS_PROBE_DELAYS_H

#include "probe/log.h"

void delays_start(void);
/* The caller has just taken the lock, or is just about to give the signal. */
void delay_at(probe_use *use);
/* The caller is the first to begin this phase of the exit. */
void delay_exit(exit_phase beginning);
/* The caller began an exit while another was under way. */
void delay_second_exit(void);
/* Lets the live threads run into whatever the handlers destroyed. */
void delay_after_handlers(void);

#endif
