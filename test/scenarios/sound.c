/* sound CASE: correct programs that use the hazards' locks, on which an audit must stay quiet. */
#include "hazard.h"
#include "support.h"

#include <pthread.h>
#include <semaphore.h>

static const hazard *chosen;
static sem_t done, never;

static void *touch(void *unused) {
  for (int i = 0; i < 100; i++) {
    chosen->hold();
    void *volatile block = malloc(64);
    free(block);
    chosen->release();
  }
  return unused;
}

static void *touch_then_block(void *unused) {
  touch(NULL);
  sem_post(&done);
  sem_wait(&never);
  return unused;
}

static void *touch_then_end(void *unused) {
  touch(NULL);
  sem_post(&done);
  return unused;
}

static void *keep_to_itself(void *unused) {
  static pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;
  for (sem_post(&done);; sleep_ms(1)) {
    pthread_mutex_lock(&own);
    pthread_mutex_unlock(&own);
  }
  return unused;
}

static pthread_t thread;

static void join(void) { pthread_join(thread, NULL); }

int main(int count, char **arguments) {
  require(count == 2, "usage: sound joined|joined-at-exit|blocked|detached|unrelated\n");
  const char *name = arguments[1];
  chosen = choose_hazard("mutex");
  touch(NULL);
  sem_init(&done, 0, 0);
  sem_init(&never, 0, 0);
  pthread_create(&thread, NULL,
                 is(name, "blocked")     ? touch_then_block
                 : is(name, "unrelated") ? keep_to_itself
                                         : touch_then_end,
                 NULL);
  if (is(name, "joined-at-exit"))
    atexit(join);
  else if (is(name, "joined"))
    join();
  else
    sem_wait(&done);
  puts("done");
  return 7;
}
