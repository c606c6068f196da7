// Waits that count as blocked, and that stop for an exit without the lock. Include quietus.hpp.
#ifndef QUIETUS_DETAIL_WAITS_HPP
#define QUIETUS_DETAIL_WAITS_HPP

#include <quietus/threads.h>

#include <chrono>

namespace quietus {

// While it lives, the thread waits and holds nothing, as in a join or a future's get.
class blocking {
public:
  blocking() noexcept { quietus_blocking_begin(); }
  ~blocking() { quietus_blocking_end(); }
  blocking(const blocking &) = delete;
  blocking &operator=(const blocking &) = delete;
};

namespace detail {

template <class Lock> class blocking_with_lock {
public:
  explicit blocking_with_lock(Lock &lock) noexcept : lock_(lock) { quietus_blocking_begin(); }
  ~blocking_with_lock() {
    if (quietus_blocking_try_end())
      return;
    lock_.unlock();
    quietus_blocking_end();
    lock_.lock();
  }
  blocking_with_lock(const blocking_with_lock &) = delete;
  blocking_with_lock &operator=(const blocking_with_lock &) = delete;

private:
  Lock &lock_;
};

} // namespace detail

// Each is the condition variable's member of the same name. Predicates run outside the wait.
template <class Condition, class Lock> void wait(Condition &condition, Lock &lock) {
  detail::blocking_with_lock<Lock> scope(lock);
  condition.wait(lock);
}

template <class Condition, class Lock, class Predicate>
void wait(Condition &condition, Lock &lock, Predicate is_ready) {
  while (!is_ready())
    quietus::wait(condition, lock);
}

template <class Condition, class Lock, class Time>
auto wait_until(Condition &condition, Lock &lock, const Time &until)
    -> decltype(condition.wait_until(lock, until)) {
  detail::blocking_with_lock<Lock> scope(lock);
  return condition.wait_until(lock, until);
}

template <class Condition, class Lock, class Time, class Predicate>
bool wait_until(Condition &condition, Lock &lock, const Time &until, Predicate is_ready) {
  using status = decltype(condition.wait_until(lock, until));
  while (!is_ready())
    if (quietus::wait_until(condition, lock, until) == status::timeout)
      return is_ready();
  return true;
}

template <class Condition, class Lock, class Duration>
auto wait_for(Condition &condition, Lock &lock, const Duration &duration)
    -> decltype(condition.wait_for(lock, duration)) {
  detail::blocking_with_lock<Lock> scope(lock);
  return condition.wait_for(lock, duration);
}

template <class Condition, class Lock, class Duration, class Predicate>
bool wait_for(Condition &condition, Lock &lock, const Duration &duration, Predicate is_ready) {
  using clock = std::chrono::steady_clock;
  return quietus::wait_until(condition, lock,
                             clock::now() + std::chrono::duration_cast<clock::duration>(duration),
                             is_ready);
}

} // namespace quietus

#endif
