/* Lines on stderr, built on the stack: printf takes locks and may allocate. */
#ifndef QUIETUS_RUNTIME_MESSAGE_H
#define QUIETUS_RUNTIME_MESSAGE_H

/* The formats are %s, %d and %lu. Control characters in a string show as '?'. */
void quietus__say(const char *format, ...);
/* The same under QUIETUS_TRACE, with the time since the first such line. */
void quietus__trace(const char *format, ...);

#endif
