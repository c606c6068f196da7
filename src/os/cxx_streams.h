#ifndef QUIETUS_OS_CXX_STREAMS_H
#define QUIETUS_OS_CXX_STREAMS_H

#include <stdbool.h>

/* Flushes std::cout and its kin, if libstdc++ is loaded and they have buffers of their own. False
 * if output to std::cout was lost. */
bool quietus__flush_cxx_streams(void);

#endif
