/* A library that says on stderr whether its destructor ran and, on Windows, through which call. */
#ifndef QUIETUS_SCENARIO_WITNESS_H
#define QUIETUS_SCENARIO_WITNESS_H

#include "support.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Into the stdout of the library's own C runtime. */
void witness_print(const char *text);

static inline void testify_to_program_destructor(void) { testify("program destructor ran\n"); }

/* Leaves five bytes in stdout's buffer, and has the executable testify too. */
static inline void begin_testimony(void) {
  atexit(testify_to_program_destructor);
  fputs("hel", stdout);
  witness_print("lo");
}

#ifdef __cplusplus
}
#endif

#endif
