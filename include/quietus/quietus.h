/* Quietus ends a multithreaded process quickly, without hanging and without losing output. */
#ifndef QUIETUS_QUIETUS_H
#define QUIETUS_QUIETUS_H

#include <quietus/exit.h>
#include <quietus/files.h>
#include <quietus/pool.h>
#include <quietus/threads.h>

#endif
