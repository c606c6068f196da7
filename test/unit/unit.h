#ifndef QUIETUS_TEST_UNIT_H
#define QUIETUS_TEST_UNIT_H

/* cmocka.h needs these first. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#if defined(__GNUC__)
#define TEST(name) static void name(void **state __attribute__((unused)))
#else
#define TEST(name) static void name(void **state)
#endif

/* Seeded, so that a failure comes again. */
static inline unsigned roll(uint64_t *dice, unsigned sides) {
  *dice = *dice * 6364136223846793005U + 1442695040888963407U;
  return (unsigned)(*dice >> 33) % sides;
}

#endif
