/* Stands in for the real header while the runtime is compiled for the model: each atomic operation
 * becomes a point at which the checker may switch threads. */
#ifndef QUIETUS_MODEL_STDATOMIC_H
#define QUIETUS_MODEL_STDATOMIC_H
#pragma GCC system_header

#include <stddef.h>
#include <stdint.h>

#define _Atomic(type) __typeof__(type)
typedef _Bool atomic_bool;
typedef char atomic_char;
typedef int atomic_int;
typedef unsigned atomic_uint;
typedef unsigned long atomic_ulong;
typedef size_t atomic_size_t;
enum { memory_order_relaxed, memory_order_acquire, memory_order_release };

typedef enum model_operation {
  MODEL_LOAD,
  MODEL_STORE,
  MODEL_EXCHANGE,
  MODEL_ADD,
  MODEL_COMPARE
} model_operation;

/* Returns the old value. */
uint64_t model_atomic(model_operation operation, const volatile void *cell, size_t size,
                      uint64_t value, uint64_t expected);
_Bool model_compare(const volatile void *cell, size_t size, void *expected, uint64_t value);

#define MODEL(operation, cell, value)                                                              \
  ({                                                                                               \
    (__typeof__((void)0, *(cell)))(uintptr_t)model_atomic(operation, cell, sizeof *(cell),         \
                                                          (uintptr_t)(value), 0);                  \
  })
#define atomic_load(cell) MODEL(MODEL_LOAD, cell, 0)
#define atomic_exchange(cell, value) MODEL(MODEL_EXCHANGE, cell, value)
#define atomic_store(cell, value)                                                                  \
  ((void)model_atomic(MODEL_STORE, cell, sizeof *(cell), (uintptr_t)(value), 0))
#define atomic_fetch_add(cell, value) MODEL(MODEL_ADD, cell, value)
#define atomic_compare_exchange_strong(cell, expected, value)                                      \
  model_compare(cell, sizeof *(cell), expected, (uintptr_t)(value))
#define atomic_compare_exchange_weak atomic_compare_exchange_strong
/* Only names are read and written so, and nothing depends on them. */
#define atomic_load_explicit(cell, order) (*(cell))
#define atomic_store_explicit(cell, value, order) (void)(*(cell) = (value))

#endif
