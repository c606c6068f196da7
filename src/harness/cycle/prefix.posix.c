#include "cycle/prefix.h"

void trim_prefix(void) {}
