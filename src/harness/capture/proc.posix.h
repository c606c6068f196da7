/* What /proc says. */
#ifndef QUIETUS_HARNESS_PROC_POSIX_H
#define QUIETUS_HARNESS_PROC_POSIX_H

#include "support/json.h"

/* Empty if the file cannot be read. */
PRINTF_LIKE(1, 2) buffer read_proc(const char *format, ...);
/* The value on the line of /proc/ID/status that has this label. */
uint64_t status_value(uint32_t id, const char *label, int base);
json_t *list_threads(uint32_t pid);
/* "forever", "asleep", "other", "none", or "gone". */
const char *wait_of(uint32_t pid, uint32_t thread);
/* This process's live descendants, parents first, as {pid, parent, name}. */
json_t *list_descendants(void);

#endif
