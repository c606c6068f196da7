#include "probe/handles.windows.h"

#include "os/image.windows.h"

enum { OBJECT_NAME = 1, OBJECT_TYPE = 2 };

typedef LONG(NTAPI *query_call)(HANDLE, int, void *, ULONG, ULONG *);

static bool is_type(const wchar_t *type, const wchar_t *wanted) {
  return CompareStringOrdinal(type, -1, wanted, -1, FALSE) == CSTR_EQUAL;
}

bool probe_is_private_signal(HANDLE object) {
  query_call query = (query_call)quietus__find_in_ntdll("NtQueryObject");
  /* Both answers begin with a counted string. Asking a file for its name could block. */
  struct {
    USHORT size, capacity;
    const wchar_t *text;
    char rest[512];
  } answer;
  if (query(object, OBJECT_TYPE, &answer, sizeof answer, NULL) < 0 ||
      (!is_type(answer.text, L"Event") && !is_type(answer.text, L"Semaphore")))
    return false;
  return query(object, OBJECT_NAME, &answer, sizeof answer, NULL) >= 0 && answer.size == 0;
}
