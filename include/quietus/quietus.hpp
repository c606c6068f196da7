// Optional, for C++11 and later: C++'s streams and C++'s waits.
#ifndef QUIETUS_QUIETUS_HPP
#define QUIETUS_QUIETUS_HPP

#include <quietus/quietus.h>

#include <quietus/detail/streams.hpp>
#include <quietus/detail/waits.hpp>

#endif
