/* The executable or library that holds this copy of Quietus. */
#ifndef QUIETUS_OS_MODULE_H
#define QUIETUS_OS_MODULE_H

#include <stdbool.h>
#include <stddef.h>

/* Defines a function that runs before the module's own constructors. 101 is the first priority
 * that is open to programs. */
#ifdef _MSC_VER
#pragma section(".CRT$XCL", read)
#ifdef _M_IX86
#define QUIETUS__KEEP(symbol) __pragma(comment(linker, "/include:_" #symbol))
#else
#define QUIETUS__KEEP(symbol) __pragma(comment(linker, "/include:" #symbol))
#endif
#define QUIETUS__AT_LOAD(name)                                                                     \
  static void name(void);                                                                          \
  __declspec(allocate(".CRT$XCL")) void (*const quietus__##name)(void) = name;                     \
  QUIETUS__KEEP(quietus__##name) static void name(void)
#else
#define QUIETUS__AT_LOAD(name) __attribute__((constructor(101))) static void name(void)
#endif

/* Each copy has one, by which the later ones find the first. */
typedef struct quietus__module_anchor {
  void *state;
  size_t mark;
} quietus__module_anchor;

/* Keeps the module loaded for good and returns the state that the process's first copy offered.
 * Copies with another mark are from other releases, and do not share. */
void *quietus__module_share(void *state, size_t mark);
bool quietus__module_is_executable(void);
/* ExitProcess has killed the other threads, and is running DLL destructors. */
bool quietus__is_detaching(void);
/* No thread can start or end until the caller has returned to the loader. */
bool quietus__is_inside_loader(void);

#endif
