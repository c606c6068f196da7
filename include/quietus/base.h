/* What every Quietus header shares. Include <quietus/quietus.h>. */
#ifndef QUIETUS_BASE_H
#define QUIETUS_BASE_H

#include <stdbool.h>
#include <stddef.h>

#if defined(_WIN32) && defined(QUIETUS_SHARED) && defined(QUIETUS_BUILDING)
#define QUIETUS_API __declspec(dllexport)
#elif defined(_WIN32) && defined(QUIETUS_SHARED)
#define QUIETUS_API __declspec(dllimport)
#elif defined(QUIETUS_SHARED)
#define QUIETUS_API __attribute__((visibility("default")))
#else
#define QUIETUS_API
#endif

#if defined(__GNUC__)
#define QUIETUS_NORETURN __attribute__((noreturn))
#else
#define QUIETUS_NORETURN __declspec(noreturn)
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef enum quietus_status {
  QUIETUS_OK = 0,
  QUIETUS_INVALID_ARGUMENT,
  QUIETUS_INVALID_STATE,
  QUIETUS_LIMIT_REACHED,
  QUIETUS_NO_RESOURCES,
  QUIETUS_TIMED_OUT,
  QUIETUS_SYSTEM_ERROR
} quietus_status;

/* A static phrase for any status. */
QUIETUS_API const char *quietus_status_message(quietus_status status);

#ifdef __cplusplus
}
#endif

#endif
