/* An inherited pipe cannot be waited for, so a thread reads it and sets an event. */
#include "cycle/channel.h"

#include "os/image.windows.h"

#include <io.h>
#include <string.h>

enum { CLOSING_PATIENCE_MS = 5000 };

static HANDLE input_pipe, output_pipe, ready, taken;
static char block[4096];
static DWORD block_size;

static DWORD WINAPI read_forever(void *unused) {
  (void)unused;
  do {
    if (!ReadFile(input_pipe, block, sizeof block, &block_size, NULL))
      block_size = 0;
    SetEvent(ready);
  } while (WaitForSingleObject(taken, block_size ? INFINITE : CLOSING_PATIENCE_MS) ==
           WAIT_OBJECT_0);
  /* The main thread is stuck. Closing the job's handle kills the tree all the same. */
  TerminateProcess(GetCurrentProcess(), STATUS_COULD_NOT_RUN);
  return 0;
}

static HANDLE handle_of(int descriptor, bool is_the_hosts, ACCESS_MASK access) {
  typedef LONG (*adopt_call)(int descriptor, unsigned access, unsigned attributes, HANDLE *handle);
  adopt_call adopt = (adopt_call)quietus__find_in_ntdll("wine_server_fd_to_handle");
  HANDLE handle = is_the_hosts ? NULL : (HANDLE)_get_osfhandle(descriptor);
  if (is_the_hosts && (!adopt || adopt(descriptor, access | SYNCHRONIZE, 0, &handle) != 0))
    fatal("this Wine cannot open the pipe from the quietus command");
  SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0);
  return handle;
}

void channel_open(int orders, int records, bool are_host_descriptors) {
  input_pipe = handle_of(orders, are_host_descriptors, GENERIC_READ);
  output_pipe = handle_of(records, are_host_descriptors, GENERIC_WRITE);
  /* Unless it is a wrapped command's, stderr is a third pipe to the quietus command. */
  if (!orders)
    SetHandleInformation(GetStdHandle(STD_ERROR_HANDLE), HANDLE_FLAG_INHERIT, 0);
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
  for (; size && WriteFile(output_pipe, bytes, (DWORD)size, &written, NULL); size -= written)
    bytes += written;
}
