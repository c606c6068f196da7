#include "os/pipes.h"

#include "os/image.windows.h"

#include <winternl.h>

enum { HIGHEST_PIPE_HANDLE = 1 << 14, SEARCH_PATIENCE_MS = 2000 };

typedef LONG(NTAPI *query_object_call)(HANDLE, int, void *, ULONG, ULONG *);

/* Windows has no such signal: the write simply fails. */
void quietus__defer_pipe_signal(void (*on_signal)(int)) { (void)on_signal; }

void quietus__raise_pipe_signal(void) {}

/* Nothing links a pipe's two ends, so this takes any full pipe that this process made. */
static bool is_full_read_end(HANDLE pipe) {
  query_object_call query = (query_object_call)quietus__find_in_ntdll("NtQueryObject");
  PUBLIC_OBJECT_BASIC_INFORMATION object;
  DWORD maker, capacity, unread;
  return query(pipe, ObjectBasicInformation, &object, sizeof object, NULL) >= 0 &&
         (object.GrantedAccess & (FILE_READ_DATA | FILE_WRITE_DATA)) == FILE_READ_DATA &&
         GetFileType(pipe) == FILE_TYPE_PIPE && GetNamedPipeServerProcessId(pipe, &maker) &&
         maker == GetCurrentProcessId() && GetNamedPipeInfo(pipe, NULL, NULL, &capacity, NULL) &&
         PeekNamedPipe(pipe, NULL, 0, NULL, &unread, NULL) && unread >= capacity;
}

static DWORD WINAPI close_full_read_ends(void *unused) {
  for (ULONG_PTR value = sizeof(DWORD); value < HIGHEST_PIPE_HANDLE; value += sizeof(DWORD))
    if (is_full_read_end((HANDLE)value))
      CloseHandle((HANDLE)value);
  return unused != NULL;
}

bool quietus__close_own_read_ends(int descriptor) {
  (void)descriptor;
  /* A query waits behind a blocked read of the same handle, which the caller cannot risk. */
  static HANDLE search;
  if (!search)
    search = CreateThread(NULL, 0, close_full_read_ends, NULL, 0, NULL);
  if (WaitForSingleObject(search, SEARCH_PATIENCE_MS) == WAIT_OBJECT_0 && CloseHandle(search))
    search = NULL;
  return false;
}
