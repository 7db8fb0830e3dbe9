#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <optional>

namespace rankfit::collectors {

using Address = std::uintptr_t;

/// Reads at addresses that may be none, also in a signal handler. It asks the kernel once about each page, so
/// it is meant to last for one stack. It changes errno.
class SafeMemory {
 public:
  template <class T>
  std::optional<T> read(Address address) {
    if (!has_page(address / page_size) || !has_page((address + sizeof(T) - 1) / page_size))
      return std::nullopt;
    T value;
    std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);  // NOLINT(*-int-to-ptr)
    return value;
  }

 private:
  static constexpr Address page_size = 4096;

  /// The kernel reads the mask before it refuses the operation.
  bool has_page(Address page) {
    Address& known = pages_[page % pages_.size()];
    if (page == 0 || known == page) return page != 0;
    constexpr long no_operation = -1;
    ::syscall(SYS_rt_sigprocmask, no_operation, page * page_size, nullptr, sizeof(std::uint64_t));
    if (errno != EINVAL) return false;
    known = page;
    return true;
  }

  std::array<Address, 32> pages_{};
};

}  // namespace rankfit::collectors
