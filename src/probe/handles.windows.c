#include "probe/handles.windows.h"

#include "os/image.windows.h"

#include <winternl.h>

enum { OBJECT_BASICS = 0, OBJECT_NAME = 1, OBJECT_TYPE = 2 };

typedef LONG(NTAPI *query_call)(HANDLE, int, void *, ULONG, ULONG *);

static bool is_type(const wchar_t *type, const wchar_t *wanted) {
  return CompareStringOrdinal(type, -1, wanted, -1, FALSE) == CSTR_EQUAL;
}

probe_signal probe_examine_signal(HANDLE object) {
  query_call query = (query_call)quietus__find_in_ntdll("NtQueryObject");
  /* Both answers begin with a counted string. Asking a file for its name could block. */
  struct {
    USHORT size, capacity;
    const wchar_t *text;
    char rest[512];
  } answer;
  if (query(object, OBJECT_TYPE, &answer, sizeof answer, NULL) < 0 ||
      (!is_type(answer.text, L"Event") && !is_type(answer.text, L"Semaphore")))
    return (probe_signal){0};
  PUBLIC_OBJECT_BASIC_INFORMATION basics = {0};
  DWORD flags = 0;
  GetHandleInformation(object, &flags);
  bool is_unnamed = query(object, OBJECT_NAME, &answer, sizeof answer, NULL) >= 0 && !answer.size &&
                    query(object, OBJECT_BASICS, &basics, sizeof basics, NULL) >= 0;
  return (probe_signal){is_unnamed, (flags & HANDLE_FLAG_INHERIT) != 0, basics.HandleCount,
                        basics.PointerCount};
}
