#include "hazard.h"

#include "support.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

static const hazard *chosen;
static pthread_t holder;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t became_idle = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t rwlock;
static pthread_spinlock_t spin_lock;
static sem_t turn, asked, answered;
static bool busy;
static atomic_bool told_to_end, locks_in_attach;
/* Written after each destructor's call, so that the call is no tail call and leaves a frame. */
static volatile int cleaned;

static void nothing(void) {}

static void hold_mutex(void) { pthread_mutex_lock(&mutex); }
static void release_mutex(void) { pthread_mutex_unlock(&mutex); }
static void mutex_destructor(void) {
  pthread_mutex_lock(&mutex);
  cleaned = pthread_mutex_unlock(&mutex);
}

static void hold_rwlock(void) { pthread_rwlock_wrlock(&rwlock); }
static void release_rwlock(void) { pthread_rwlock_unlock(&rwlock); }
static void rwlock_destructor(void) {
  pthread_rwlock_rdlock(&rwlock);
  cleaned = pthread_rwlock_unlock(&rwlock);
}

static void hold_spin(void) { pthread_spin_lock(&spin_lock); }
static void release_spin(void) { pthread_spin_unlock(&spin_lock); }
static void spin_destructor(void) {
  pthread_spin_lock(&spin_lock);
  cleaned = pthread_spin_unlock(&spin_lock);
}

static void set_busy(bool now) {
  pthread_mutex_lock(&mutex);
  busy = now;
  if (!now)
    pthread_cond_broadcast(&became_idle);
  pthread_mutex_unlock(&mutex);
}

static void hold_condition(void) { set_busy(true); }
static void release_condition(void) { set_busy(false); }
static void condition_destructor(void) {
  pthread_mutex_lock(&mutex);
  while (busy)
    pthread_cond_wait(&became_idle, &mutex);
  cleaned = pthread_mutex_unlock(&mutex);
}

static void hold_semaphore(void) { sem_wait(&turn); }
static void release_semaphore(void) { sem_post(&turn); }
static void semaphore_destructor(void) { cleaned = sem_wait(&turn); }

static void join_destructor(void) {
  atomic_store(&told_to_end, true);
  cleaned = pthread_join(holder, NULL);
}

static void give_answer(void) {
  if (sem_trywait(&asked) == 0)
    sem_post(&answered);
}

static void answer_destructor(void) {
  sem_post(&asked);
  cleaned = sem_wait(&answered);
}

static void hold_stdio(void) { set_stream_lock(stdout, true); }
static void release_stdio(void) { set_stream_lock(stdout, false); }
static void stdio_destructor(void) { cleaned = fflush(stdout); }

#ifdef _WIN32
static SRWLOCK srw_lock = SRWLOCK_INIT;
static CRITICAL_SECTION section;
static HANDLE idle_event;

static void hold_srw(void) { AcquireSRWLockExclusive(&srw_lock); }
static void release_srw(void) { ReleaseSRWLockExclusive(&srw_lock); }
static void srw_destructor(void) {
  AcquireSRWLockExclusive(&srw_lock);
  ReleaseSRWLockExclusive(&srw_lock);
  cleaned = 1;
}

static void hold_section(void) { EnterCriticalSection(&section); }
static void release_section(void) { LeaveCriticalSection(&section); }
static void section_destructor(void) {
  EnterCriticalSection(&section);
  LeaveCriticalSection(&section);
  cleaned = 1;
}

static void hold_event(void) { ResetEvent(idle_event); }
static void release_event(void) { SetEvent(idle_event); }
static void event_destructor(void) { cleaned = (int)WaitForSingleObject(idle_event, INFINITE); }

static HANDLE heap(void) { return (HANDLE)_get_heap_handle(); }
static void hold_heap(void) { HeapLock(heap()); }
static void release_heap(void) { HeapUnlock(heap()); }
static void heap_destructor(void) {
  void *volatile block = malloc(64);
  free(block);
  cleaned = 1;
}

BOOL WINAPI DllMain(HINSTANCE module, DWORD reason, void *at_process_exit);

BOOL WINAPI DllMain(HINSTANCE module, DWORD reason, void *at_process_exit) {
  (void)module;
  (void)at_process_exit;
  if (reason == DLL_PROCESS_ATTACH) {
    InitializeCriticalSection(&section);
    idle_event = CreateEventW(NULL, TRUE, TRUE, NULL);
  } else if (reason == DLL_THREAD_ATTACH && atomic_load(&locks_in_attach)) {
    hold_srw();
    release_srw();
  }
  return TRUE;
}
#endif

#define HAZARD(name) {#name, hold_##name, release_##name, name##_destructor}

static const hazard hazards[] = {
    HAZARD(mutex),
    HAZARD(rwlock),
    HAZARD(spin),
    HAZARD(condition),
    HAZARD(semaphore),
    HAZARD(stdio),
    {"join", nothing, nothing, join_destructor},
    {"answer", nothing, give_answer, answer_destructor},
#ifdef _WIN32
    HAZARD(srw),
    HAZARD(section),
    HAZARD(event),
    HAZARD(heap),
    {"srw-unneeded", hold_srw, release_srw, nothing},
#endif
};

const hazard *choose_hazard(const char *name) {
  pthread_rwlock_init(&rwlock, NULL);
  pthread_spin_init(&spin_lock, PTHREAD_PROCESS_PRIVATE);
  sem_init(&turn, 0, 1);
  sem_init(&asked, 0, 0);
  sem_init(&answered, 0, 0);
  for (size_t i = 0; i < COUNT_OF(hazards); i++)
    if (is(hazards[i].name, name))
      chosen = &hazards[i];
  require(chosen != NULL, "unknown hazard\n");
  return chosen;
}

void start_holder(void *(*body)(void *)) {
  require(pthread_create(&holder, NULL, body, NULL) == 0, "no thread\n");
}

bool is_told_to_end(void) { return atomic_load(&told_to_end); }

void lock_in_thread_attach(void) { atomic_store(&locks_in_attach, true); }

__attribute__((destructor)) static void run_destructor(void) {
  if (chosen)
    chosen->destructor();
}
