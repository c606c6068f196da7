#ifndef QUIETUS_HARNESS_PLAN_EXPECTATIONS_H
#define QUIETUS_HARNESS_PLAN_EXPECTATIONS_H

#include "records/expectations.h"
#include "records/settings.h"

/* A file that cannot be read is fatal. */
expectations make_expectations(const command_settings *settings, bool is_windows);
void free_expectations(expectations *expected);

#endif
