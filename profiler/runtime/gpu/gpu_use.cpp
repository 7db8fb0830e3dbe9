#include "profiler/runtime/gpu/gpu_use.hpp"

#include <algorithm>
#include <atomic>
#include <cctype>
#include <mutex>
#include <utility>

#include "profiler/runtime/system/loaded_objects.hpp"
#include "profiler/runtime/system/process.hpp"

namespace rankfit::runtime {
namespace {

constexpr int most_gpus = 64;

struct UsedGpu {
  std::string address;
  std::string near_cpus;
};

std::array<std::atomic<const UsedGpu*>, most_gpus> used_gpus{};
std::atomic<int> visible_gpus = 0;

/// Each function returns 0 on success, and fails before cuInit.
struct Driver {
  explicit Driver(const LoadedObject& library)
      : count(library.function<int(int*)>("cuDeviceGetCount")),
        device(library.function<int(int*, int)>("cuDeviceGet")),
        context_state(library.function<int(int, unsigned*, int*)>("cuDevicePrimaryCtxGetState")),
        address(library.function<int(char*, int, int)>("cuDeviceGetPCIBusId")) {}

  bool is_whole() const {
    return count != nullptr && device != nullptr && context_state != nullptr && address != nullptr;
  }

  int (*count)(int*);
  int (*device)(int*, int);
  int (*context_state)(int, unsigned*, int*);
  int (*address)(char*, int, int);
};

/// With the letters of the kernel's names.
UsedGpu describe(const Driver& driver, int device) {
  std::array<char, 32> text{};
  driver.address(text.data(), text.size() - 1, device);
  std::string address = text.data();
  for (char& letter : address) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const std::string cpus = read_start("/sys/bus/pci/devices/" + address + "/local_cpulist");
  return {address, cpus.substr(0, cpus.find('\n'))};
}

template <class IsUsed>
void note_gpus_if(IsUsed is_used) try {
  static std::mutex mutex;
  const std::vector<LoadedObject> objects = loaded_objects();
  const LoadedObject* library = object_named(objects, "libcuda.");
  if (library == nullptr) return;
  const Driver driver(*library);
  int count = 0;
  if (!driver.is_whole() || driver.count(&count) != 0) return;
  visible_gpus = count;
  const std::scoped_lock lock(mutex);
  for (int number = 0, device = 0; number < std::min(count, most_gpus); ++number) {
    if (used_gpus[number] == nullptr && driver.device(&device, number) == 0 &&
        is_used(driver, number, device))
      used_gpus[number] = new UsedGpu(describe(driver, device));
  }
} catch (const std::exception&) {
  return;  // the planner then allows for any GPU
}

}  // namespace

void note_gpus_in_use() noexcept {
  note_gpus_if([](const Driver& driver, int /*number*/, int device) {
    unsigned flags = 0;
    int is_active = 0;
    return driver.context_state(device, &flags, &is_active) == 0 && is_active != 0;
  });
}

void note_gpu(int number) noexcept {
  if (number < 0 || number >= most_gpus || used_gpus[number] != nullptr) return;
  note_gpus_if([&](const Driver& /*driver*/, int one, int /*device*/) { return one == number; });
}

void write_gpu_use(PartFile& out, int rank) {
  if (visible_gpus == 0) return;
  begin_record(out, schema::Kind::gpus)
      << R"(,"rank":)" << rank << R"(,"visible":)" << visible_gpus.load() << R"(,"used":[)";
  std::string_view comma;
  for (int number = 0; number < most_gpus; ++number) {
    const UsedGpu* gpu = used_gpus[number];
    if (gpu == nullptr) continue;
    write_text(out << std::exchange(comma, ",") << "[" << number << ",", gpu->address);
    write_text(out << ",", gpu->near_cpus);
    out << "]";
  }
  out << "]}\n";
}

}  // namespace rankfit::runtime
