/* A library whose destructor needs something that a worker holds. */
#ifndef QUIETUS_SCENARIO_HAZARD_H
#define QUIETUS_SCENARIO_HAZARD_H

#include <stdbool.h>

typedef struct hazard {
  const char *name;
  void (*hold)(void);
  void (*release)(void);
  void (*destructor)(void);
} hazard;

/* Arms the destructor of this name. */
const hazard *choose_hazard(const char *name);
/* Runs the body on a thread that the "join" destructor can join. */
void start_holder(void *(*body)(void *));
/* True once that destructor has asked the thread to end. */
bool is_told_to_end(void);
/* From now on the library takes its "srw" lock whenever a thread starts. */
void lock_in_thread_attach(void);

#endif
