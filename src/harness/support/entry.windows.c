#include "support/entry.h"

#include "support/text.h"

int wmain(int count, wchar_t **wide_arguments);

int wmain(int count, wchar_t **wide_arguments) {
  char **arguments = (char **)allocate(((size_t)count + 1) * sizeof *arguments);
  for (int i = 0; i < count; i++)
    arguments[i] = narrow(wide_arguments[i]);
  return program_main(count, arguments);
}
