#include "image/pe.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { SECTION_SIZE = 40, IMPORT_SIZE = 20, DEBUG_ENTRY_SIZE = 28, EXPORT_HEADER_SIZE = 40 };
enum { LARGEST_BLOCK = 64 << 20, MOST_IMPORTS = 4096, DEBUG_CODEVIEW = 2, FILE_DLL = 0x2000 };

static uint32_t u16(const unsigned char *at) { return at[0] | (uint32_t)at[1] << 8; }
static uint32_t u32(const unsigned char *at) { return u16(at) | u16(at + 2) << 16; }

bool pe_open(pe_image *image, pe_reader read, void *source, bool mapped) {
  *image = (pe_image){.read = read, .source = source, .mapped = mapped};
  const unsigned char *header = image->header;
  size_t size = PE_HEADER_SIZE;
  while (size >= 512 && !read(source, 0, image->header, size))
    size /= 2;
  if (size < 512 || memcmp(header, "MZ", 2) != 0)
    return false;
  size_t signature = u32(header + 0x3c);
  if (signature > size - 264 || memcmp(header + signature, "PE\0\0", 4) != 0)
    return false;
  image->machine = (uint16_t)u16(header + signature + 4);
  image->is_library = (u16(header + signature + 22) & FILE_DLL) != 0;
  image->optional_header = signature + 24;
  image->image_size = u32(header + image->optional_header + 56);
  image->directories =
      image->optional_header + (u16(header + image->optional_header) == 0x20b ? 112 : 96);
  image->sections = image->optional_header + u16(header + signature + 20);
  size_t room = image->sections < size ? (size - image->sections) / SECTION_SIZE : 0;
  image->section_count = u16(header + signature + 6) < room ? u16(header + signature + 6) : room;
  return true;
}

static bool read_at(const pe_image *image, uint32_t address, void *bytes, size_t size) {
  if (image->mapped)
    return image->read(image->source, address, bytes, size);
  for (size_t i = 0; i < image->section_count; i++) {
    const unsigned char *section = image->header + image->sections + i * SECTION_SIZE;
    uint32_t inside = address - u32(section + 12);
    if (inside < u32(section + 16))
      return image->read(image->source, (uint64_t)u32(section + 20) + inside, bytes, size);
  }
  return false;
}

static void *read_block(const pe_image *image, uint32_t address, uint32_t *size) {
  /* The spare byte ends a name that runs to the end. */
  void *bytes = address && *size <= LARGEST_BLOCK ? allocate((size_t)*size + 1) : NULL;
  if (bytes && read_at(image, address, bytes, *size))
    return bytes;
  free(bytes);
  *size = 0;
  return NULL;
}

void *pe_read_directory(const pe_image *image, unsigned index, uint32_t *address, uint32_t *size) {
  const unsigned char *entry = image->header + image->directories + (size_t)8 * index;
  *address = u32(entry);
  *size = u32(entry + 4);
  return read_block(image, *address, size);
}

char *pe_build_id(const pe_image *image) {
  buffer id = {0};
  uint32_t address, size;
  unsigned char *entries = pe_read_directory(image, PE_DEBUG, &address, &size);
  for (size_t at = 0; !id.size && at + DEBUG_ENTRY_SIZE <= size; at += DEBUG_ENTRY_SIZE) {
    unsigned char record[24];
    if (u32(entries + at + 12) == DEBUG_CODEVIEW &&
        read_at(image, u32(entries + at + 20), record, sizeof record) &&
        memcmp(record, "RSDS", 4) == 0)
      for (size_t i = 4; i < sizeof record; i++)
        buffer_format(&id, "%02x", record[i]);
  }
  free(entries);
  if (id.size)
    return buffer_take(&id);
  /* GNU ld writes no id unless asked, but does write a checksum of the whole file. */
  const unsigned char *optional = image->header + image->optional_header;
  return format_text("%08" PRIx32 "-%08" PRIx32 "-%" PRIx32, u32(optional - 16), u32(optional + 64),
                     image->image_size);
}

char **pe_imports(const pe_image *image) {
  char **names = NULL;
  uint32_t address = u32(image->header + image->directories + (size_t)8 * PE_IMPORTS);
  unsigned char entry[IMPORT_SIZE];
  for (uint32_t i = 0; address && i < MOST_IMPORTS; i++) {
    if (!read_at(image, address + i * IMPORT_SIZE, entry, sizeof entry) || !u32(entry + 12))
      break;
    char name[256] = {0};
    for (uint32_t at = 0; at < sizeof name - 1; at++)
      if (!read_at(image, u32(entry + 12) + at, name + at, 1) || !name[at])
        break;
    append_text(&names, name);
  }
  return names;
}

static int by_address(const void *left_export, const void *right_export) {
  const pe_export *left = left_export, *right = right_export;
  if (left->address != right->address)
    return left->address < right->address ? -1 : 1;
  return strcmp(left->name, right->name);
}

pe_export *pe_exports(const pe_image *image) {
  uint32_t base, size;
  unsigned char *table = pe_read_directory(image, PE_EXPORTS, &base, &size);
  uint64_t named = size >= EXPORT_HEADER_SIZE ? u32(table + 24) : 0;
  uint64_t addresses = named ? (uint32_t)(u32(table + 28) - base) : 0;
  uint64_t names = named ? (uint32_t)(u32(table + 32) - base) : 0;
  uint64_t ordinals = named ? (uint32_t)(u32(table + 36) - base) : 0;
  if (names + 4 * named > size || ordinals + 2 * named > size)
    named = 0;
  pe_export *exports = NULL;
  for (uint64_t i = 0; i < named; i++) {
    uint64_t slot = addresses + (uint64_t)4 * u16(table + ordinals + 2 * i);
    uint32_t name = u32(table + names + 4 * i) - base;
    /* An address inside the table is a forwarder. */
    if (slot + 4 <= size && name < size && u32(table + slot) - base >= size)
      APPEND(exports, (pe_export){u32(table + slot), format_text("%.1024s", table + name)});
  }
  free(table);
  sort_list(exports, sizeof *exports, by_address);
  return exports;
}

static const unsigned char *section_named(const pe_image *image, const char *name) {
  for (size_t i = 0; i < image->section_count; i++) {
    const unsigned char *section = image->header + image->sections + i * SECTION_SIZE;
    if (strncmp((const char *)section, name, 8) == 0)
      return section;
  }
  return NULL;
}

uint32_t pe_find_section(const pe_image *image, const char *name) {
  const unsigned char *section = section_named(image, name);
  return section ? u32(section + 12) : 0;
}

void *pe_read_section(const pe_image *image, const char *name, uint32_t *size) {
  const unsigned char *section = section_named(image, name);
  *size = section ? u32(section + 16) : 0;
  return read_block(image, section ? u32(section + 12) : 0, size);
}
