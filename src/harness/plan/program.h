/* Finding the program, and saying why it cannot run. */
#ifndef QUIETUS_HARNESS_PLAN_PROGRAM_H
#define QUIETUS_HARNESS_PLAN_PROGRAM_H

#include "platform/platform.h"
#include "records/settings.h"

/* The absolute path of a command's first word, or NULL. A NULL base is the working directory. */
char *find_program(const char *word, const char *base);
/* A program that this machine cannot run is fatal. */
platform *platform_for(const char *program, const char *ucrt);
/* Names the DLL that kept a Windows program from starting, in a phrase to free. */
char *explain_load_failure(const char *program, const platform *where,
                           const command_settings *settings);

#endif
