/* An inherited pipe cannot be waited for, so a thread reads it and sets an event. */
#include "cycle/channel.h"

#include <string.h>
#include <windows.h>

enum { CLOSING_PATIENCE_MS = 5000 };

static HANDLE ready, taken;
static char block[4096];
static DWORD block_size;

static DWORD WINAPI read_forever(void *unused) {
  (void)unused;
  do {
    if (!ReadFile(GetStdHandle(STD_INPUT_HANDLE), block, sizeof block, &block_size, NULL))
      block_size = 0;
    SetEvent(ready);
  } while (WaitForSingleObject(taken, block_size ? INFINITE : CLOSING_PATIENCE_MS) ==
           WAIT_OBJECT_0);
  /* The main thread is stuck. Closing the job's handle kills the tree all the same. */
  TerminateProcess(GetCurrentProcess(), STATUS_COULD_NOT_RUN);
  return 0;
}

void channel_start_reading(void) {
  for (DWORD stream = STD_ERROR_HANDLE; stream <= STD_INPUT_HANDLE; stream++)
    SetHandleInformation(GetStdHandle(stream), HANDLE_FLAG_INHERIT, 0);
  ready = CreateEventW(NULL, TRUE, FALSE, NULL);
  taken = CreateEventW(NULL, FALSE, FALSE, NULL);
  if (!ready || !taken || !CreateThread(NULL, 0, read_forever, NULL, 0, NULL))
    fatal("cannot start a thread: error %lu", GetLastError());
}

void *channel_ready_event(void) { return ready; }

size_t channel_read(char *bytes, size_t capacity) {
  WaitForSingleObject(ready, INFINITE);
  size_t size = block_size <= capacity ? block_size : 0;
  memcpy(bytes, block, size);
  if (size) {
    ResetEvent(ready);
    SetEvent(taken);
  }
  return size;
}

void channel_write(const char *bytes, size_t size) {
  DWORD written;
  for (; size && WriteFile(GetStdHandle(STD_OUTPUT_HANDLE), bytes, (DWORD)size, &written, NULL);
       size -= written)
    bytes += written;
}
