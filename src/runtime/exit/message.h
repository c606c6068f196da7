/* Lines on stderr, built on the stack: printf takes locks and may allocate. The formats are %s, %d
 * and %lu. Control characters in a string show as '?'. */
#ifndef QUIETUS_RUNTIME_EXIT_MESSAGE_H
#define QUIETUS_RUNTIME_EXIT_MESSAGE_H

typedef enum quietus__severity {
  QUIETUS__TRACE, /* only under QUIETUS_TRACE, with the time since the first such line */
  QUIETUS__NOTE,
  QUIETUS__FAILURE /* also fails the exit */
} quietus__severity;

void quietus__say(quietus__severity severity, const char *format, ...);

#endif
