#include "os/profilers.h"

#include "os/image.windows.h"

#include <string.h>

enum { LONGEST_MODULE_PATH = 1024 };

/* Both gcov runtimes make directories and read the environment through the C runtime. */
static bool imports_like_gcov(HMODULE module, const IMAGE_NT_HEADERS *headers) {
  DWORD table = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
  bool makes_directories = false, reads_environment = false;
  for (const IMAGE_IMPORT_DESCRIPTOR *library = quietus__at(module, table);
       table && library->Name && library->OriginalFirstThunk; library++)
    for (const ULONG_PTR *import = quietus__at(module, library->OriginalFirstThunk); *import;
         import++) {
      const char *name =
          IMAGE_SNAP_BY_ORDINAL(*import) ? "" : quietus__at(module, *import + sizeof(WORD));
      makes_directories = makes_directories || strcmp(name, "_mkdir") == 0;
      reads_environment = reads_environment || strcmp(name, "getenv") == 0;
    }
  return makes_directories && reads_environment;
}

static const char *map_file(HMODULE module, ULONGLONG *size) {
  wchar_t path[LONGEST_MODULE_PATH] = {0};
  GetModuleFileNameW(module, path, LONGEST_MODULE_PATH - 1);
  HANDLE file = CreateFileW(path, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, NULL,
                            OPEN_EXISTING, 0, NULL);
  LARGE_INTEGER length = {.QuadPart = 0};
  HANDLE section = file != INVALID_HANDLE_VALUE && GetFileSizeEx(file, &length)
                       ? CreateFileMappingW(file, NULL, PAGE_READONLY, 0, 0, NULL)
                       : NULL;
  *size = (ULONGLONG)length.QuadPart;
  return section ? MapViewOfFile(section, FILE_MAP_READ, 0, 0, 0) : NULL;
}

static size_t search_symbols(HMODULE module, IMAGE_NT_HEADERS *headers, quietus__profiler *found,
                             size_t capacity) {
  ULONGLONG size;
  const char *file = map_file(module, &size);
  DWORD count = headers->FileHeader.NumberOfSymbols;
  ULONGLONG names =
      headers->FileHeader.PointerToSymbolTable + (ULONGLONG)count * IMAGE_SIZEOF_SYMBOL;
  size_t header_offset = (size_t)((char *)&headers->FileHeader - (char *)module), stored = 0;
  /* A file that has been replaced since it was loaded has other addresses. */
  if (!file || names >= size ||
      memcmp(file + header_offset, &headers->FileHeader, sizeof headers->FileHeader) != 0)
    return 0;
  const IMAGE_SYMBOL *symbols = (const void *)(file + headers->FileHeader.PointerToSymbolTable);
  for (DWORD i = 0; i < count && stored < capacity; i += 1U + symbols[i].NumberOfAuxSymbols) {
    if (symbols[i].N.Name.Short || symbols[i].SectionNumber <= 0 ||
        names + symbols[i].N.Name.Long >= size)
      continue;
    /* 32-bit names carry a leading underscore. */
    const char *name = file + names + symbols[i].N.Name.Long + (sizeof(void *) == 4);
    bool is_gcc = strcmp(name, "__gcov_exit") == 0;
    if (is_gcc || strcmp(name, "llvm_writeout_files") == 0 ||
        strcmp(name, "__llvm_profile_write_file") == 0)
      found[stored++] = (quietus__profiler){
          (quietus__function)(ULONG_PTR)quietus__at(
              module,
              (ULONG_PTR)IMAGE_FIRST_SECTION(headers)[symbols[i].SectionNumber - 1].VirtualAddress +
                  symbols[i].Value),
          module == quietus__next_module(NULL), is_gcc};
  }
  return stored;
}

size_t quietus__find_profilers(quietus__profiler *found, size_t capacity) {
  size_t count = 0;
  for (HMODULE module = NULL;
       count < capacity && (module = quietus__next_module(module)) != NULL;) {
    IMAGE_NT_HEADERS *headers =
        quietus__at(module, (ULONG_PTR)((IMAGE_DOS_HEADER *)module)->e_lfanew);
    bool is_llvm = quietus__find_section(module, ".lprfc\0") != NULL;
    size_t stored =
        headers->FileHeader.NumberOfSymbols && (is_llvm || imports_like_gcov(module, headers))
            ? search_symbols(module, headers, found + count, capacity - count)
            : 0;
    if (is_llvm && !stored)
      found[count + stored++] =
          (quietus__profiler){NULL, module == quietus__next_module(NULL), false};
    count += stored;
  }
  return count;
}

void (*quietus__leak_checker(void))(void) { return NULL; }
