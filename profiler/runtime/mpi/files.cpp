#include <map>
#include <mutex>

#include "profiler/runtime/io/io_counts.hpp"
#include "profiler/runtime/io/opened_files.hpp"
#include "profiler/runtime/mpi/hooks.hpp"

namespace rankfit::runtime {
namespace {

using io::File;
using IoOperation = schema::IoOperation;

constinit thread_local std::int64_t file_call_began = 0;
constinit thread_local File closing_file{};

/// The collector's numbers.
std::mutex files_mutex;
std::map<MPI_File, std::uint16_t>& open_files() {
  static auto& files = *new std::map<MPI_File, std::uint16_t>;
  return files;
}

File file_of(MPI_File handle) {
  const std::scoped_lock lock(files_mutex);
  const auto found = open_files().find(handle);
  return io::mpi_file_numbered(found != open_files().end() ? found->second : 0);
}

void count_file_call(IoOperation operation, File file, std::uint64_t bytes = 0) {
  if (!file.counts()) return;
  io::end_call(Recorder::this_thread.timer->current_call()->name, schema::IoInterface::mpi, operation, file,
               static_cast<std::int64_t>(bytes), file_call_began);
}

}  // namespace

void before_file_call() { file_call_began = io::now(); }

void before_file_close(Recorder& /*recorder*/, const MPI_File* handle) {
  before_file_call();
  if (handle == nullptr) return;
  closing_file = file_of(*handle);
  const std::scoped_lock lock(files_mutex);
  open_files().erase(*handle);
}

void after_file_open(Recorder& /*recorder*/, Unused, const char* name, Unused, Unused,
                     const MPI_File* handle) {
  const File file = io::mpi_file_named(name);
  count_file_call(IoOperation::open, file);
  note_mpi_file(name);
  const std::scoped_lock lock(files_mutex);
  open_files()[*handle] = file.number;
}

void after_file_close(Recorder& /*recorder*/) { count_file_call(IoOperation::close, closing_file); }

void after_file_delete(Recorder& /*recorder*/, const char* name) {
  count_file_call(IoOperation::other, io::mpi_file_named(name));
}

void after_file_sync(Recorder& /*recorder*/, MPI_File handle) {
  count_file_call(IoOperation::sync, file_of(handle));
}

void after_file_call(Recorder& /*recorder*/, MPI_File handle) {
  count_file_call(IoOperation::other, file_of(handle));
}

void after_file_read(Recorder& recorder, MPI_File handle, Unused, Count count, Type type) {
  count_file_call(IoOperation::read, file_of(handle), recorder.bytes(count, type));
}

void after_file_write(Recorder& recorder, MPI_File handle, Unused, Count count, Type type) {
  count_file_call(IoOperation::write, file_of(handle), recorder.bytes(count, type));
}

void after_file_read_at(Recorder& recorder, MPI_File handle, Unused, Unused buffer, Count count, Type type) {
  after_file_read(recorder, handle, buffer, count, type);
}

void after_file_write_at(Recorder& recorder, MPI_File handle, Unused, Unused buffer, Count count, Type type) {
  after_file_write(recorder, handle, buffer, count, type);
}

}  // namespace rankfit::runtime
