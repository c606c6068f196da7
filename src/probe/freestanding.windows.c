/* The C functions that the probe, or the compiler on its behalf, calls. The volatile keeps each
 * loop from being turned back into a call of itself. */
#include <stddef.h>

void *memcpy(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
int memcmp(const void *left, const void *right, size_t size);
int strcmp(const char *left, const char *right);
size_t strlen(const char *text);

void *memcpy(void *to, const void *from, size_t size) {
  while (size--)
    ((volatile char *)to)[size] = ((const char *)from)[size];
  return to;
}

void *memset(void *to, int byte, size_t size) {
  while (size--)
    ((volatile char *)to)[size] = (char)byte;
  return to;
}

int memcmp(const void *left, const void *right, size_t size) {
  const volatile unsigned char *first = left, *second = right;
  for (; size; size--, first++, second++)
    if (*first != *second)
      return *first - *second;
  return 0;
}

int strcmp(const char *left, const char *right) {
  for (; *left && *left == *right; left++)
    right++;
  return (unsigned char)*left - (unsigned char)*right;
}

size_t strlen(const char *text) {
  size_t size = 0;
  while (((const volatile char *)text)[size])
    size++;
  return size;
}
