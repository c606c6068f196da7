/* The healthy program of the cycle rows. */
#include <stdio.h>

int main(void) { return puts("hello") < 0; }
