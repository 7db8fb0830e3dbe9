// Plays NCCL's part: it loads the profiler plugin as NCCL does, and raises the same events. Collectives send
// their bytes round a ring of TCP sockets. Each process notes in ./sent.PID what it has sent to whom, for
// comparison.
//   STAND_IN_INTERFACE  the one version of the profiler interface that it has; by default 5
//   STAND_IN_GRAPHS     if set, each call is captured into a CUDA graph, which runs that many times. Only
//                       the last rank reports the runs, as if it alone reached the network
//   STAND_IN_SYMMETRIC  if set, collectives have only the events of their calls, as broadcasts always do
//   STAND_IN_MUTE       if set, it sends nothing, and only raises the events
#include "nccl_stand_in.h"

#include <dlfcn.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

namespace {

struct Member {
  int colour, key, process, port;
  std::string host;
};

struct Plugin {
  const char* name;
  void* init;
  int (*start)(void* context, void** handle, void* event);
  int (*stop)(void* handle);
  void* record_state;
  int (*finalize)(void* context);
};

struct Event {
  std::uint64_t type;
  void* parent;
  int rank;
  union {
    bool is_captured;
    struct {
      const char* function;
      size_t count;
      const char* type;
      int root;
    } call;
    struct {
      std::uint64_t number;
      const char* function;
      const void *from, *to;
      size_t count;
      int root;
      const char* type;
      std::uint8_t channels, warps;
      const char *algorithm, *protocol;
    } collective;
    struct {
      const char* function;
      const void* buffer;
      const char* type;
      size_t count;
      int peer;
    } p2p;
  };
};

const int interface = getenv("STAND_IN_INTERFACE") ? atoi(getenv("STAND_IN_INTERFACE")) : 5;
const bool is_captured = getenv("STAND_IN_GRAPHS") != nullptr;
const int runs = is_captured ? atoi(getenv("STAND_IN_GRAPHS")) : 1;
const bool is_symmetric = getenv("STAND_IN_SYMMETRIC") != nullptr;
const bool is_mute = getenv("STAND_IN_MUTE") != nullptr;
std::mutex mutex;
void* library = nullptr;
const Plugin* plugin = nullptr;
int users = 0;
int mask = 0;
int own_process = -1;  // its rank in the first communicator

size_t size_of(ncclDataType_t type) { return type == ncclUint8 ? 1 : size_t{2} << (type - ncclFloat16); }
const char* name_of(ncclDataType_t type) {
  return type == ncclUint8     ? "Unknown"
         : type == ncclFloat16 ? "ncclFloat16"
         : type == ncclFloat32 ? "ncclFloat32"
                               : "ncclFloat64";
}

void move_all(int socket, size_t bytes, bool sends) {
  std::vector<char> buffer(std::min<size_t>(bytes, 1 << 16));
  while (bytes > 0) {
    const size_t piece = std::min(bytes, buffer.size());
    const ssize_t moved = sends ? write(socket, buffer.data(), piece) : read(socket, buffer.data(), piece);
    if (moved <= 0) abort();
    bytes -= moved;
  }
}

}  // namespace

struct Communicator {
  /// The members meet through files in the working folder.
  Communicator(const std::string& meeting, int count, int position, int colour, int key) {
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    sockaddr_in address{};
    socklen_t length = sizeof address;
    if (listen(listener, 1) != 0 || getsockname(listener, (sockaddr*)&address, &length) != 0) abort();
    char host[256];
    gethostname(host, sizeof host);
    const auto file_of = [&](int i) { return "meeting-" + meeting + "." + std::to_string(i); };
    std::ofstream(file_of(position)) << colour << ' ' << key << ' ' << own_process << ' '
                                     << ntohs(address.sin_port) << ' ' << host << " end";
    for (int i = 0; i < count; ++i) {
      Member one;
      for (std::string end; !(std::ifstream(file_of(i)) >> one.colour >> one.key >> one.process >> one.port >>
                              one.host >> end);)
        usleep(2000);
      if (one.colour == colour) members.push_back(one);
    }
    std::ranges::stable_sort(members, {}, &Member::key);
    rank = int(std::ranges::find(members, own_process, &Member::process) - members.begin());
    name = meeting + "-" + std::to_string(colour);
    connect_ring(listener);
    attach();
  }

  /// Hosts in the order of their lowest ranks.
  void connect_ring(int listener) {
    for (int first = 0; first < size(); ++first) {
      if (std::ranges::count(ring, first) > 0) continue;
      for (int other = first; other < size(); ++other)
        if (members[other].host == members[first].host) ring.push_back(other);
    }
    place = int(std::ranges::find(ring, rank) - ring.begin());
    const Member& next = members[ring[(place + 1) % size()]];
    addrinfo wanted{.ai_family = AF_INET, .ai_socktype = SOCK_STREAM}, *found;
    out = socket(AF_INET, SOCK_STREAM, 0);
    const char* host = next.host == members[rank].host ? "127.0.0.1" : next.host.c_str();
    if (getaddrinfo(host, std::to_string(next.port).c_str(), &wanted, &found) != 0 ||
        connect(out, found->ai_addr, found->ai_addrlen) != 0)
      abort();
    freeaddrinfo(found);
    const int on = 1;
    setsockopt(out, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    in = accept(listener, nullptr, nullptr);
    close(listener);
  }

  void attach() {
    const std::scoped_lock lock(mutex);
    const char* path = getenv("NCCL_PROFILER_PLUGIN");
    if (users++ == 0 && (library = dlopen(path ? path : "libnccl-profiler.so", RTLD_NOW | RTLD_LOCAL)))
      plugin =
          static_cast<const Plugin*>(dlsym(library, ("ncclProfiler_v" + std::to_string(interface)).c_str()));
    if (plugin == nullptr) return;
    const std::uint64_t id = std::hash<std::string>()(name);
    if (interface == 4)
      reinterpret_cast<int (*)(void**, int*, const char*, std::uint64_t, int, int, int, void*)>(plugin->init)(
          &context, &mask, nullptr, id, 1, size(), rank, nullptr);
    else
      reinterpret_cast<int (*)(void**, std::uint64_t, int*, const char*, int, int, int, void*)>(plugin->init)(
          &context, id, &mask, nullptr, 1, size(), rank, nullptr);
  }

  ~Communicator() {
    const std::scoped_lock lock(mutex);
    std::ofstream log("sent." + std::to_string(getpid()), std::ios::app);
    for (const auto& [peer, sums] : sent)
      log << own_process << ' ' << peer << ' ' << sums.first << ' ' << sums.second << '\n';
    if (plugin != nullptr && context != nullptr) plugin->finalize(context);
    if (--users == 0 && library != nullptr) dlclose(library), library = nullptr, plugin = nullptr;
    close(in), close(out);
  }

  /// Version 4 has a type of one byte, and whatever lies after it.
  void start(Event event) {
    void* handle = nullptr;
    if (interface == 4) event.type |= 0xabcdef00;
    plugin->start(context, &handle, &event);
    if (handle != nullptr) plugin->stop(handle);
  }

  /// With the events of its ancestors.
  void raise(Event event, Event call = {.type = 1 << 10}, int times = 1) {
    if (plugin == nullptr || (mask & event.type) == 0) return;
    if (interface >= 5) start({.type = 1 << 8, .is_captured = is_captured}), start(call);
    start({.type = 1});
    for (int i = 0; i < times; ++i) start(event);
  }

  void raise(const char* function, size_t count, ncclDataType_t type, int root, bool is_in_bytes = false) {
    const bool is_silent = interface >= 5 && (is_symmetric || strcmp(function, "Broadcast") == 0);
    raise({.type = 2,
           .rank = rank,
           .collective = {.function = function,
                          .count = is_in_bytes ? count * size_of(type) : count,
                          .root = root,
                          .type = is_in_bytes ? "ncclInt8" : name_of(type),
                          .algorithm = "RING",
                          .protocol = "SIMPLE"}},
          {.type = 1 << 9, .call = {function, count, name_of(type), root}},
          is_silent || (is_captured && rank + 1 < size()) ? 0 : runs);
  }

  void note(int peer, size_t bytes) {
    const std::scoped_lock lock(mutex);
    sent[members[peer].process].first += bytes;
    sent[members[peer].process].second += 1;
  }

  void step(size_t bytes, bool sends, bool receives) {
    if (is_mute) return;
    std::thread receiver([&] { move_all(in, receives ? bytes : 0, false); });
    if (sends) move_all(out, bytes, true), note(ring[(place + 1) % size()], bytes);
    receiver.join();
  }

  int steps(int count, size_t bytes) {
    for (int i = 0; i < count; ++i) step(bytes, true, true);
    return 0;
  }

  int size() const { return int(members.size()); }

  std::string name;
  std::vector<Member> members;
  std::vector<int> ring;
  int rank, place, in, out, splits = 0;
  void* context = nullptr;
  std::map<int, std::pair<size_t, size_t>> sent;
};

int ncclGetVersion(int* version) { return *version = interface < 4 ? 22602 : 22803, 0; }
int ncclGetUniqueId(ncclUniqueId* id) {
  return snprintf(id->internal, sizeof id->internal, "%d-%ld", getpid(), time(nullptr)), 0;
}
int ncclCommInitRank(ncclComm_t* made, int size, ncclUniqueId id, int rank) {
  if (own_process < 0) own_process = rank;
  return *made = new Communicator(id.internal, size, rank, 0, rank), 0;
}
int ncclCommSplit(ncclComm_t parent, int colour, int key, ncclComm_t* made, void*) {
  return *made = new Communicator(parent->name + "-" + std::to_string(parent->splits++), parent->size(),
                                  parent->rank, colour, key),
         0;
}
int ncclCommDestroy(ncclComm_t comm) { return delete comm, 0; }
int ncclGroupStart() { return 0; }
int ncclGroupEnd() { return 0; }

int ncclSend(const void* from, size_t count, ncclDataType_t type, int peer, ncclComm_t comm, void*) {
  comm->raise({.type = 4, .rank = comm->rank, .p2p = {"Send", from, name_of(type), count, peer}});
  if (!is_mute) comm->note(peer, count * size_of(type));
  return 0;
}
int ncclRecv(void* to, size_t count, ncclDataType_t type, int peer, ncclComm_t comm, void*) {
  return comm->raise({.type = 4, .rank = comm->rank, .p2p = {"Recv", to, name_of(type), count, peer}}), 0;
}
int ncclAllReduce(const void*, void*, size_t count, ncclDataType_t type, int, ncclComm_t comm, void*) {
  comm->raise("AllReduce", count, type, 0);
  return comm->steps(2 * (comm->size() - 1), count * size_of(type) / comm->size());
}
int ncclAllGather(const void*, void*, size_t count, ncclDataType_t type, ncclComm_t comm, void*) {
  comm->raise("AllGather", count, type, 0, true);
  return comm->steps(comm->size() - 1, count * size_of(type));
}
int ncclReduceScatter(const void*, void*, size_t count, ncclDataType_t type, int, ncclComm_t comm, void*) {
  comm->raise("ReduceScatter", count, type, 0);
  return comm->steps(comm->size() - 1, count * size_of(type));
}
int ncclBroadcast(const void*, void*, size_t count, ncclDataType_t type, int root, ncclComm_t comm, void*) {
  comm->raise("Broadcast", count, type, root, true);
  return comm->step(count * size_of(type), comm->ring[(comm->place + 1) % comm->size()] != root,
                    comm->rank != root),
         0;
}
int ncclReduce(const void*, void*, size_t count, ncclDataType_t type, int, int root, ncclComm_t comm, void*) {
  comm->raise("Reduce", count, type, root);
  return comm->step(count * size_of(type), comm->rank != root,
                    comm->ring[(comm->place + comm->size() - 1) % comm->size()] != root),
         0;
}
