/* What each pool under test supplies. driver.c times it, and one program is built for each. */
#ifndef QUIETUS_BENCH_PEER_H
#define QUIETUS_BENCH_PEER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum loop_shape { EVEN, SKEWED, NESTED } loop_shape;

typedef struct loop {
  loop_shape shape;
  size_t count;
  uint32_t *items;
} loop;

/* A null function is a row that the pool has no call for. */
typedef struct peer {
  /* The variant is one of the pool's ordinary settings. The table shows the best for each case. */
  void (*start)(unsigned threads, unsigned variant);
  void (*run_loop)(loop *work);
  /* Queues run_task for each item, from this thread, and waits. */
  void (*run_tasks)(uint32_t *items, size_t count);
  /* Has every thread call run_chunk until one is told to stop them all. Calls note_stopped as soon
   * as no other thread can be inside a chunk. */
  void (*run_until_stopped)(void);
} peer;

extern const peer this_peer;

/* Ten microseconds of work. True, once in a round, when the caller is to stop everyone. */
bool run_chunk(unsigned thread);
void note_stopped(void);
void run_task(void *item);
/* A nested loop has this many items, and each is an even loop over its part of the rest. */
enum { OUTER_ITEMS = 8 };
void run_inner_loop(const loop *outer, size_t index);

/* Inline, so that a pool with a call for each item pays for one call and no more. */
static inline void run_item(const loop *work, size_t index) {
  if (work->shape == NESTED) {
    run_inner_loop(work, index);
    return;
  }
  /* When skewed, the last sixteenth of the range has four fifths of the work. */
  unsigned rounds = work->shape == SKEWED && index >= work->count - work->count / 16 ? 128 : 2;
  uint32_t value = work->items[index] | 1;
  while (rounds--)
    value = (value ^ value >> 15) * 0x2c1b3c6dU;
  work->items[index] = value;
}

/* The same code for every pool that takes ranges. */
void run_range(void *work, size_t begin, size_t end);

#ifdef __cplusplus
}
#endif

#endif
