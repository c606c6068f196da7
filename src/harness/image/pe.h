/* Reads a Windows image, from a file or from another process's memory. Any bytes are safe. */
#ifndef QUIETUS_HARNESS_IMAGE_PE_H
#define QUIETUS_HARNESS_IMAGE_PE_H

#include "support/containers.h"

enum { PE_MACHINE_X86 = 0x14c, PE_MACHINE_X64 = 0x8664, PE_MACHINE_ARM64 = 0xaa64 };
enum { PE_EXPORTS = 0, PE_IMPORTS = 1, PE_FUNCTIONS = 3, PE_DEBUG = 6, PE_HEADER_SIZE = 4096 };

typedef bool (*pe_reader)(void *source, uint64_t offset, void *bytes, size_t size);

typedef struct pe_image {
  pe_reader read;
  void *source;
  bool mapped; /* laid out as in memory, not as in the file */
  uint16_t machine;
  bool is_library;
  uint32_t image_size;
  size_t optional_header, directories, sections, section_count;
  unsigned char header[PE_HEADER_SIZE];
} pe_image;

typedef struct pe_export {
  uint32_t address;
  char *name;
} pe_export;

bool pe_open(pe_image *image, pe_reader read, void *source, bool mapped);
/* The same for a build, its stripped copy and its loaded image, and different for another. */
char *pe_build_id(const pe_image *image);
/* A data directory's bytes, or NULL. */
void *pe_read_directory(const pe_image *image, unsigned index, uint32_t *address, uint32_t *size);
/* The names of the DLLs that it needs at load. */
char **pe_imports(const pe_image *image);
/* A list, by rising address. */
pe_export *pe_exports(const pe_image *image);
/* The relative address of the section, or 0. */
uint32_t pe_find_section(const pe_image *image, const char *name);
/* Its bytes, or NULL. */
void *pe_read_section(const pe_image *image, const char *name, uint32_t *size);

#endif
