// Optional, for C++11 and later: flushes the streams that keep buffers apart from stdio's.
// Including it is enough for std::cout and its kin after std::ios::sync_with_stdio(false).
#ifndef QUIETUS_QUIETUS_HPP
#define QUIETUS_QUIETUS_HPP

#include <quietus/quietus.h>

#include <iostream>

namespace quietus {
namespace detail {

template <class Stream> int flush(void *stream) noexcept {
  Stream &out = *static_cast<Stream *>(stream);
  // Through the buffer, so that the stream's exception mask cannot throw.
  return out.bad() || (out.rdbuf() && out.rdbuf()->pubsync() != 0) ? 1 : 0;
}

// Only libstdc++ gives these buffers of their own. Flushing a synchronised stream would wait for
// stdout's lock, which the exit handles better itself.
#ifdef __GLIBCXX__
inline int flush_standard_streams(void *) noexcept {
  if (std::ios_base::sync_with_stdio())
    return 0;
  return flush<std::ostream>(&std::cout) | flush<std::ostream>(&std::clog) |
         flush<std::wostream>(&std::wcout) | flush<std::wostream>(&std::wclog);
}

inline bool watch_standard_streams() noexcept {
  // Its destructor matters in a library that is unloaded before the exit.
  static const struct watcher {
    bool added =
        quietus_add_hook("C++ standard streams", flush_standard_streams, nullptr) == QUIETUS_OK;
    ~watcher() { quietus_remove_hook(flush_standard_streams, nullptr); }
  } once;
  return once.added;
}

static const bool standard_streams_are_watched = watch_standard_streams();
#endif

} // namespace detail

// While it lives, an exit flushes the stream, and fails if the stream has lost output. Declare it
// after the stream. It takes one of the QUIETUS_MAX_HOOKS; past those the stream is unbuffered.
class flush_at_exit {
public:
  template <class Character, class Traits>
  explicit flush_at_exit(std::basic_ostream<Character, Traits> &stream,
                         const char *name = "C++ stream") noexcept
      : hook_(detail::flush<std::basic_ostream<Character, Traits>>), stream_(&stream),
        status_(quietus_add_hook(name, hook_, stream_)) {
    // A stream that cannot be watched must not be lost in silence.
    if (status_ != QUIETUS_OK)
      stream.setf(std::ios_base::unitbuf);
  }
  ~flush_at_exit() { quietus_remove_hook(hook_, stream_); }
  flush_at_exit(const flush_at_exit &) = delete;
  flush_at_exit &operator=(const flush_at_exit &) = delete;

  quietus_status status() const noexcept { return status_; }

private:
  quietus_hook hook_;
  void *stream_;
  quietus_status status_;
};

} // namespace quietus

#endif
