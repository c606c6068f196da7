#ifndef QUIETUS_HARNESS_WINE_WATCH_H
#define QUIETUS_HARNESS_WINE_WATCH_H

#include "host/platform.h"

/* watch_command, done by a runner under Wine. The command has the streams, so the two talk through
 * files. */
json_t *watch_under_wine(platform *where, const json_t *request,
                         void (*report)(json_t *event, void *context), void *context);

#endif
