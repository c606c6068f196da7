// Flushes the streams that keep buffers apart from stdio's. Include quietus.hpp, which is enough
// for std::cout and its kin after std::ios::sync_with_stdio(false).
#ifndef QUIETUS_DETAIL_STREAMS_HPP
#define QUIETUS_DETAIL_STREAMS_HPP

#include <quietus/exit.h>
#include <quietus/threads.h>

#include <atomic>
#include <cstdint>
#include <cstring>
#include <iostream>
#include <new>

#ifdef __linux__
#include <sys/uio.h>
#include <unistd.h>
#include <unwind.h>
#endif

namespace quietus {
namespace detail {

// Whether the caller is a signal handler that interrupted a write.
inline bool has_interrupted_write() noexcept {
  struct search {
    bool is_past_handler, is_found;
  } stack = {false, false};
#ifdef __linux__
  _Unwind_Backtrace(
      [](_Unwind_Context *frame, void *argument) {
        search &found = *static_cast<search *>(argument);
        int was_interrupted = 0;
        _Unwind_GetIPInfo(frame, &was_interrupted);
        std::uintptr_t function = _Unwind_GetRegionStart(frame);
        found.is_past_handler = found.is_past_handler || was_interrupted;
        found.is_found =
            found.is_past_handler && (function == reinterpret_cast<std::uintptr_t>(&::write) ||
                                      function == reinterpret_cast<std::uintptr_t>(&::writev));
        return found.is_found ? _URC_END_OF_STACK : _URC_NO_REASON;
      },
      &stack);
#endif
  return stack.is_found;
}

// Another buffer's put area, which only a derived class may name.
template <class Character, class Traits>
struct put_area : private std::basic_streambuf<Character, Traits> {
  using buffer = std::basic_streambuf<Character, Traits>;

  static Character *begin(buffer &of) { return (of.*&put_area::pbase)(); }
  static Character *end(buffer &of) { return (of.*&put_area::epptr)(); }
  static std::size_t size(buffer &of) {
    return static_cast<std::size_t>((of.*&put_area::pptr)() - begin(of));
  }
  static void set(buffer &of, std::size_t used, Character *new_end) {
    (of.*&put_area::setp)(begin(of), new_end);
    (of.*&put_area::pbump)(static_cast<int>(used));
  }
};

// The bytes that a forked child's buffer had from its parent.
template <class Character, class Traits> class inherited_output {
public:
  using area = put_area<Character, Traits>;

  // A flush gives the put area its whole length again, which tells these bytes from later ones.
  void mark(typename area::buffer &buffer) {
    size_ = area::size(buffer);
    end_ = area::end(buffer);
    if (size_ && area::begin(buffer) + size_ < end_)
      area::set(buffer, size_, --end_);
    digest_ = digest(buffer);
  }

  void drop(typename area::buffer &buffer) {
    std::size_t size = area::size(buffer);
    if (size_ && size >= size_ && area::end(buffer) == end_ && digest(buffer) == digest_) {
      Traits::move(area::begin(buffer), area::begin(buffer) + size_, size - size_);
      area::set(buffer, size - size_, end_);
    }
    size_ = 0;
  }

private:
  std::size_t digest(typename area::buffer &buffer) const {
    std::size_t sum = 0;
    for (std::size_t i = 0; i < size_; i++)
      sum = sum * 31 + static_cast<std::size_t>(Traits::to_int_type(area::begin(buffer)[i]));
    return sum;
  }

  std::size_t size_ = 0, digest_ = 0;
  Character *end_ = nullptr;
};

// A C++ stream has no lock. If another thread may be printing at the exit, this goes between the
// stream and its buffer, and lets one thread through at a time.
template <class Character, class Traits>
class serialising_buffer : public std::basic_streambuf<Character, Traits> {
public:
  using buffer = std::basic_streambuf<Character, Traits>;
  using int_type = typename Traits::int_type;

  buffer *inner = nullptr;
  bool was_entered() const { return next_ticket_ != 0; }

private:
  // Fair, or a busy printer would keep the exit out.
  struct turn {
    std::atomic<unsigned> &serving;
    explicit turn(serialising_buffer &gate) : serving(gate.serving_) {
      for (unsigned ticket = gate.next_ticket_++; serving != ticket;)
        quietus__sleep_briefly();
    }
    ~turn() { serving++; }
  };

  std::streamsize xsputn(const Character *text, std::streamsize size) override {
    turn mine(*this);
    return inner->sputn(text, size);
  }
  int_type overflow(int_type character) override {
    turn mine(*this);
    return Traits::eq_int_type(character, Traits::eof())
               ? Traits::not_eof(character)
               : inner->sputc(Traits::to_char_type(character));
  }
  int sync() override {
    turn mine(*this);
    return inner->pubsync();
  }
  int_type underflow() override {
    turn mine(*this);
    return inner->sgetc();
  }
  int_type uflow() override {
    turn mine(*this);
    return inner->sbumpc();
  }
  typename Traits::pos_type seekoff(typename Traits::off_type offset, std::ios_base::seekdir from,
                                    std::ios_base::openmode which) override {
    turn mine(*this);
    return inner->pubseekoff(offset, from, which);
  }
  typename Traits::pos_type seekpos(typename Traits::pos_type position,
                                    std::ios_base::openmode which) override {
    turn mine(*this);
    return inner->pubseekpos(position, which);
  }

  std::atomic<unsigned> next_ticket_{0}, serving_{0};
};

template <class Character, class Traits = std::char_traits<Character>> class watched_stream {
public:
  using stream = std::basic_ostream<Character, Traits>;

  // For a standard stream, `input` is the standard input of the same width.
  explicit watched_stream(stream &watched, int descriptor = -1,
                          std::basic_istream<Character, Traits> *input = nullptr)
      : stream_(watched), descriptor_(descriptor), input_(input), first_buffer_(watched.rdbuf()) {}
  ~watched_stream() {
    if (stream_.rdbuf() == &gate_)
      access::set_buffer(stream_, gate_.inner);
  }
  watched_stream(const watched_stream &) = delete;
  watched_stream &operator=(const watched_stream &) = delete;

  void on_fork(bool is_exiting) {
    if (stream_.rdbuf() == &gate_)
      access::set_buffer(stream_, gate_.inner);
    if (stream_.rdbuf() && is_exiting)
      inherited_.drop(*stream_.rdbuf());
    else if (stream_.rdbuf())
      inherited_.mark(*stream_.rdbuf());
  }

  // NULL, or why output was lost. It goes through the buffer, so that no exception mask can throw.
  const char *flush() {
    typename area::buffer *buffer = stream_.rdbuf();
    if (!buffer)
      return nullptr;
    if (stream_.bad())
      return "its badbit is set. If that is on purpose, set failbit instead";
    if (buffer == &gate_)
      return sync(gate_);
    bool is_empty = !area::size(*buffer) && is_plain(*buffer);
    if (!is_empty && has_interrupted_write()) {
      area::set(*buffer, 0, area::end(*buffer));
      return "a signal handler exited in the middle of a write";
    }
    if (!area::begin(*buffer) && is_empty)
      return nullptr;
    if (!quietus__may_others_run())
      return sync(*buffer);
    gate_.inner = buffer;
    access::set_buffer(stream_, &gate_);
    if (is_empty)
      return nullptr;
    return await_writers() ? sync(gate_) : "another thread is still writing to its buffer";
  }

  // Fails the exit for a loss, and says so the first time.
  void deliver(const char *name) {
    const char *loss = flush();
    if (loss && !has_reported_)
      quietus__report_lost_buffer(name, loss);
    has_reported_ = has_reported_ || loss;
  }

private:
  using area = put_area<Character, Traits>;

  struct access : std::basic_ios<Character, Traits> {
    // Unlike rdbuf, this leaves the stream's state alone.
    static void set_buffer(std::basic_ios<Character, Traits> &of, typename area::buffer *buffer) {
      (of.*&access::set_rdbuf)(buffer);
    }
  };

  static const char *sync(typename area::buffer &buffer) {
    return buffer.pubsync() == 0 ? nullptr : "the write failed";
  }

  // Whether it is a standard stream's own buffer, with nothing behind its put area. Those are all
  // of one class, which the first word of an object shows without RTTI.
  bool is_plain(const typename area::buffer &buffer) const {
    return input_ && (&buffer == first_buffer_ ||
                      (input_->rdbuf() && std::memcmp(static_cast<const void *>(&buffer),
                                                      static_cast<const void *>(input_->rdbuf()),
                                                      sizeof(void *)) == 0));
  }

  // An insertion that began before the gate went in may still be inside. Only one thread at a time
  // may use a stream, so none is once any has come to the gate. False if one goes round it.
  bool await_writers() {
    last_size_ = area::size(*gate_.inner);
    quietus__await_writers(
        descriptor_,
        [](void *context) {
          watched_stream &self = *static_cast<watched_stream *>(context);
          std::size_t size = area::size(*self.gate_.inner);
          self.changes_ += size != self.last_size_;
          self.last_size_ = size;
          return self.gate_.was_entered();
        },
        this);
    return gate_.was_entered() || changes_ <= 2;
  }

  stream &stream_;
  int descriptor_;
  std::basic_istream<Character, Traits> *input_;
  const typename area::buffer *first_buffer_;
  bool has_reported_ = false;
  std::size_t last_size_ = 0, changes_ = 0;
  inherited_output<Character, Traits> inherited_;
  serialising_buffer<Character, Traits> gate_;
};

// Only libstdc++ gives these buffers of their own. A synchronised one is left alone, since its
// flush would wait for stdout's lock, which the exit handles better itself.
#ifdef __GLIBCXX__
struct standard_streams {
  watched_stream<char> out{std::cout, 1, &std::cin}, log{std::clog, 2, &std::cin};
  watched_stream<wchar_t> wide_out{std::wcout, 1, &std::wcin}, wide_log{std::wclog, 2, &std::wcin};

  static int flush(void *context) noexcept {
    standard_streams &all = *static_cast<standard_streams *>(context);
    all.out.deliver("std::cout");
    all.wide_out.deliver("std::wcout");
    // Like stderr, these may have been closed by someone who wants no warnings.
    all.log.flush();
    all.wide_log.flush();
    return 0;
  }

  static void on_fork(void *context, bool is_exiting) noexcept {
    standard_streams &all = *static_cast<standard_streams *>(context);
    all.out.on_fork(is_exiting);
    all.log.on_fork(is_exiting);
    all.wide_out.on_fork(is_exiting);
    all.wide_log.on_fork(is_exiting);
  }

  bool add_hook() noexcept {
    return quietus__add_buffer_hook("C++ standard streams", flush, this, on_fork) == QUIETUS_OK;
  }
};

inline bool watch_standard_streams() noexcept {
  // Never destroyed, since a thread may be printing through it to the very end.
  alignas(standard_streams) static unsigned char storage[sizeof(standard_streams)];
  static const struct watcher {
    standard_streams *streams = new (storage) standard_streams;
    bool is_added = streams->add_hook();
    // A library that is unloaded takes its hook with it. In an exit the hook has run already, and
    // runs again for what the destructors print.
    ~watcher() {
      if (quietus_remove_hook(standard_streams::flush, streams) != QUIETUS_OK && is_added)
        streams->add_hook();
    }
  } once;
  return once.is_added;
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
                         const char *name = "C++ stream") noexcept {
    using watched = detail::watched_stream<Character, Traits>;
    static_assert(sizeof(watched) <= sizeof storage_, "every kind of stream needs the same room");
    new (storage_) watched(stream);
    std::strncpy(name_, name ? name : "", sizeof name_ - 1);
    destroy_ = [](void *storage) { static_cast<watched *>(storage)->~watched(); };
    hook_ = [](void *context) {
      flush_at_exit &self = *static_cast<flush_at_exit *>(context);
      static_cast<watched *>(self.storage())->deliver(self.name_);
      self.has_run_ = true;
      return 0;
    };
    status_ = quietus__add_buffer_hook(name, hook_, this, [](void *context, bool is_exiting) {
      static_cast<watched *>(static_cast<flush_at_exit *>(context)->storage())->on_fork(is_exiting);
    });
    // A stream that cannot be watched must not be lost in silence.
    if (status_ != QUIETUS_OK)
      stream.setf(std::ios_base::unitbuf);
  }

  ~flush_at_exit() {
    // An exit on another thread may be flushing the stream at this moment.
    if (status_ == QUIETUS_OK && quietus_remove_hook(hook_, this) != QUIETUS_OK)
      while (!has_run_)
        quietus__sleep_briefly();
    // A destructor may have written to it since the exit did.
    if (has_run_)
      hook_(this);
    destroy_(storage_);
  }

  flush_at_exit(const flush_at_exit &) = delete;
  flush_at_exit &operator=(const flush_at_exit &) = delete;

  quietus_status status() const noexcept { return status_; }

private:
  void *storage() noexcept { return storage_; }

  alignas(
      detail::watched_stream<char>) unsigned char storage_[sizeof(detail::watched_stream<char>)];
  void (*destroy_)(void *storage);
  quietus_hook hook_;
  char name_[QUIETUS_NAME_SIZE] = {};
  std::atomic<bool> has_run_{false};
  quietus_status status_;
};

} // namespace quietus

#endif
