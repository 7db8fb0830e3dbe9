#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdint>
#include <ctime>

// What our code and the C++ library take from a later glibc than 2.17. cmake/OldGlibc.cmake has the linker
// put these in its place.
extern "C" {

char __wrap___libc_single_threaded = 0;

int __wrap_stat(const char* path, struct stat* file) {
  return static_cast<int>(::syscall(SYS_newfstatat, AT_FDCWD, path, file, 0));
}

int __wrap_fstat(int descriptor, struct stat* file) {
  return static_cast<int>(::syscall(SYS_fstat, descriptor, file));
}

int __wrap_memfd_create(const char* name, unsigned flags) {
  return static_cast<int>(::syscall(SYS_memfd_create, name, flags));
}

int __wrap_getentropy(void* buffer, std::size_t size) {
  return ::syscall(SYS_getrandom, buffer, size, 0) == static_cast<long>(size) ? 0 : -1;
}

std::uint32_t __wrap_arc4random() {
  std::uint32_t number = 0;
  __wrap_getentropy(&number, sizeof number);
  return number;
}

int __wrap_pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                                  const timespec* deadline) {
  constexpr long second = 1'000'000'000;
  timespec now{};
  timespec today{};
  ::clock_gettime(clock, &now);
  ::clock_gettime(CLOCK_REALTIME, &today);
  const long nanoseconds = today.tv_nsec + deadline->tv_nsec - now.tv_nsec + second;
  const timespec end{today.tv_sec + deadline->tv_sec - now.tv_sec - 1 + nanoseconds / second,
                     nanoseconds % second};
  return ::pthread_cond_timedwait(condition, mutex, &end);
}

// Since 2.38, the headers redirect these to versions that also read binary numbers.
long old_strtol(const char*, char**, int) __asm__("strtol");
unsigned long old_strtoul(const char*, char**, int) __asm__("strtoul");
int old_vsscanf(const char*, const char*, va_list) __asm__("__isoc99_vsscanf");

long __wrap___isoc23_strtol(const char* text, char** end, int base) { return old_strtol(text, end, base); }
long __wrap___isoc23_strtoll(const char* text, char** end, int base) { return old_strtol(text, end, base); }
unsigned long __wrap___isoc23_strtoul(const char* text, char** end, int base) {
  return old_strtoul(text, end, base);
}
unsigned long __wrap___isoc23_strtoull(const char* text, char** end, int base) {
  return old_strtoul(text, end, base);
}

int __wrap___isoc23_sscanf(const char* text, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int count = old_vsscanf(text, format, arguments);
  va_end(arguments);
  return count;
}

}  // extern "C"
