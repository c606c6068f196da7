/* Finds the functions that write coverage and profile data. Each instrumented module has hidden
 * ones of its own, so outside our own module they are looked up in the file's symbol table. */
#ifndef QUIETUS_OS_PROFILERS_H
#define QUIETUS_OS_PROFILERS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct quietus__profiler {
  void (*write)(void); /* NULL for an instrumented module that has been stripped */
  bool in_executable;
  bool writes_once; /* gcov, for which a second call does nothing */
  bool is_written;  /* for the caller */
} quietus__profiler;

/* Returns how many it stored. It may block, but only for a module that looks instrumented. */
size_t quietus__find_profilers(quietus__profiler *found, size_t capacity);
/* LeakSanitizer's check, or NULL. */
void (*quietus__leak_checker(void))(void);

#endif
