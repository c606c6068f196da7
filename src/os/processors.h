#ifndef QUIETUS_OS_PROCESSORS_H
#define QUIETUS_OS_PROCESSORS_H

/* The processors that this process may use. At least 1, whatever the system reports. */
unsigned quietus__processor_count(void);

#endif
