#include "profiler/renumber/agreement.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <optional>
#include <thread>
#include <vector>

#include "profiler/renumber/protocol.hpp"

namespace rankfit::renumber {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Of the whole job, at the decision.
constexpr double looks_per_second = 2000;
/// That rank 0 reads as it counts.
constexpr double names_per_second = 50'000;
constexpr Seconds longest_pause = 250ms;

/// Ranks leave MPI_Init together, but the nodes of a large job take their turns at the file system.
Seconds patience_of(const Member& member) { return 3s + Seconds(member.ranks / 5000.0); }

class Decision {
 public:
  enum class State { open, all_present, refused, unreadable };

  explicit Decision(const Member& member)
      : folder_(member.folder + decision_folder), accepted_("all-" + member.world) {}

  State look() const {
    const auto names = list_folder(folder_);
    if (!names) return errno == ENOENT ? State::refused : State::unreadable;
    if (names->size() != 1) return State::unreadable;  // it is just being renamed
    return names->front() == undecided   ? State::open
           : names->front() == accepted_ ? State::all_present
                                         : State::refused;
  }

  /// Only the first proposal succeeds. NFS may report a failure for one that did, so `look` has the last
  /// word.
  void propose(State state) const {
    const std::string name = state == State::all_present ? accepted_ : std::string(refused);
    std::rename((folder_ + "/").append(undecided).c_str(), (folder_ + "/" + name).c_str());
  }

 private:
  std::string folder_;
  std::string accepted_;
};

/// Waits for the decision, and proposes to refuse once the time is up. `wait` takes the time since the start,
/// and returns when it is time to look again.
template <class Wait>
bool await_decision(const Member& member, Wait wait) {
  const Decision decision(member);
  for (const auto start = Clock::now();;) {
    wait(Clock::now() - start);
    const Seconds waited = Clock::now() - start;
    if (waited > patience_of(member)) decision.propose(Decision::State::refused);
    const Decision::State state = decision.look();
    if (state == Decision::State::all_present) return true;
    // A file system that stays out of reach for so long has ended the job anyway.
    if (state == Decision::State::refused || waited > 20 * patience_of(member)) return false;
  }
}

/// A leader's file is "WORLD.LEADER.COUNT", and a later one has a higher count.
bool count_ranks(const Member& member) {
  std::size_t files = 0;
  return await_decision(member, [&](Seconds waited) {
    std::this_thread::sleep_for(
        std::max(pause_after(waited, longest_pause), Seconds(static_cast<double>(files) / names_per_second)));
    const auto names = list_folder(member.folder + presence_folder).value_or(std::vector<std::string>());
    files = names.size();
    std::map<unsigned, unsigned> counts;
    for (const std::string& name : names) {
      unsigned leader = 0;
      unsigned count = 0;
      if (name.starts_with(member.world + ".") &&
          std::sscanf(name.c_str() + member.world.size(), ".%u.%u", &leader, &count) == 2)
        counts[leader] = std::max(counts[leader], count);
    }
    std::uint64_t present = 1;
    for (const auto& entry : counts) present += entry.second;
    if (present == member.ranks) Decision(member).propose(Decision::State::all_present);
  });
}

/// The name is the kernel's alone, so it leaves no file. Any user may take it, or connect to it.
class NodeSocket {
 public:
  explicit NodeSocket(const Member& member) : descriptor_(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    address_.sun_family = AF_UNIX;
    const std::size_t name =
        std::hash<std::string>()(member.folder + member.world + std::to_string(member.group));
    std::snprintf(address_.sun_path + 1, sizeof address_.sun_path - 1, "rankfit-%zx", name);
  }
  NodeSocket(const NodeSocket&) = delete;
  NodeSocket& operator=(const NodeSocket&) = delete;
  ~NodeSocket() {
    for (const int follower : followers_) ::close(follower);
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  bool lead() {
    return is_leading_ = ::bind(descriptor_, address(), sizeof address_) == 0 &&
                         ::fcntl(descriptor_, F_SETFL, O_NONBLOCK) == 0 &&
                         ::listen(descriptor_, SOMAXCONN) == 0;
  }

  /// The leader's word; nothing if none is listening. One that leaves without a word has not agreed.
  std::optional<bool> follow() const {
    if (::connect(descriptor_, address(), sizeof address_) != 0 || !is_our_user(descriptor_))
      return std::nullopt;
    char word = 0;
    while (::read(descriptor_, &word, 1) < 0 && errno == EINTR) {
    }
    return word != 0;
  }

  /// Returns after that time, or with the next follower.
  void admit_within(Seconds time) {
    pollfd waiting{is_leading_ ? descriptor_ : -1, POLLIN, 0};
    if (::poll(&waiting, 1, 1 + static_cast<int>(1000 * time.count())) <= 0) return;
    const int follower = ::accept4(descriptor_, nullptr, nullptr, SOCK_CLOEXEC);
    if (follower < 0) return void(is_leading_ = errno != EMFILE && errno != ENFILE);
    if (!is_our_user(follower)) return void(::close(follower));
    followers_.push_back(follower);
  }

  std::size_t members() const { return 1 + followers_.size(); }

  void tell_all_are_present() const {
    for (const int follower : followers_) ::send(follower, "+", 1, MSG_NOSIGNAL);
  }

 private:
  const sockaddr* address() const { return reinterpret_cast<const sockaddr*>(&address_); }

  static bool is_our_user(int descriptor) {
    ucred peer{};
    socklen_t size = sizeof peer;
    return ::getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == ::geteuid();
  }

  int descriptor_;
  sockaddr_un address_{};
  bool is_leading_ = false;
  std::vector<int> followers_;
};

/// Nobody knows how many ranks the node has. So the leader tells the count whenever it has stood still for a
/// while, and that while doubles.
bool speak_for_group(const Member& member, NodeSocket& socket) {
  if (Decision(member).look() != Decision::State::open) return false;
  std::size_t told = 0;
  Seconds quiet = 5ms + Seconds(member.ranks / 500'000.0);
  auto last_change = Clock::now();
  const bool is_unanimous = await_decision(member, [&](Seconds waited) {
    for (const auto start = Clock::now();;) {
      const std::size_t members = socket.members();
      if (told < members && Clock::now() - last_change >= quiet) {
        const std::string name =
            member.world + "." + std::to_string(member.rank) + "." + std::to_string(members);
        const int file = ::open((member.folder + presence_folder + "/" + name).c_str(),
                                O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
        if (file >= 0) ::close(file);
        told = members;
        quiet *= 2;
      }
      const double leaders = member.ranks / static_cast<double>(members);
      const Seconds until_look =
          std::max(pause_after(waited, longest_pause), Seconds(leaders / looks_per_second)) -
          (Clock::now() - start);
      if (until_look <= 0s) return;
      const Seconds until_told = told < members ? quiet - Seconds(Clock::now() - last_change) : until_look;
      socket.admit_within(std::clamp(until_told, Seconds(0), until_look));
      if (socket.members() > members) last_change = Clock::now();
    }
  });
  if (is_unanimous) socket.tell_all_are_present();
  return is_unanimous;
}

}  // namespace

Seconds pause_after(Seconds waited, Seconds longest) {
  return std::clamp<Seconds>(waited / 24, 1ms, longest);
}

Agreement agree(const Member& member) {
  if (member.rank == 0)
    return {Decision(member).look() == Decision::State::open && count_ranks(member), true};
  // A leader may have taken the name, and not be listening yet. One who finds none speaks for itself.
  constexpr int attempts = 5;
  for (int attempt = 1;; ++attempt) {
    NodeSocket socket(member);
    if (socket.lead() || attempt == attempts) return {speak_for_group(member, socket), true};
    if (const std::optional<bool> word = socket.follow()) return {*word, false};
    std::this_thread::sleep_for(attempt * 1ms);
  }
}

}  // namespace rankfit::renumber
