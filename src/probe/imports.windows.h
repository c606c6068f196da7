/* Redirects calls by rewriting import tables. That reaches any DLL's exports, the C runtime's own
 * calls to the system included, but no code that is linked statically or inlined. */
#ifndef QUIETUS_PROBE_IMPORTS_WINDOWS_H
#define QUIETUS_PROBE_IMPORTS_WINDOWS_H

#include "os/image.windows.h"
#include "probe/log.h"

#include <stddef.h>

typedef struct probe_hook {
  const char *library; /* NULL for the system */
  const char *name;
  probe_mode from_mode;
  quietus__function replacement;
  void *original; /* the function pointer that the replacement calls */
} probe_hook;

/* Now, and for each DLL that is loaded later. */
void probe_install_hooks(const probe_hook *hooks, size_t count, probe_mode mode);
/* The replacement for a function that is hooked, or else the function. */
quietus__function probe_redirect(quietus__function function);

#endif
