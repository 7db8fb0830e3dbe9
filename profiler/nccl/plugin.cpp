#include <dlfcn.h>

#include <array>
#include <exception>
#include <string>
#include <string_view>

#include "profiler/nccl/interface.hpp"
#include "profiler/nccl/other_plugin.hpp"
#include "profiler/runtime/gpu/nccl_interface.hpp"

// The profiler plugin. It asks only for the events of enqueueing, since those of kernels and proxies make
// NCCL itself do more work. It never fails: NCCL would then unload it under the other communicators.
namespace rankfit::nccl {
namespace {

using runtime::NcclCommunicator;

const runtime::NcclSink* find_sink() {
  auto* const find =
      reinterpret_cast<runtime::NcclSinkFinder*>(::dlsym(RTLD_DEFAULT, runtime::nccl_sink_symbol));
  return find != nullptr ? find() : (::dlerror(), nullptr);
}

std::string_view text_of(const char* name) { return name != nullptr ? name : ""; }

/// A type's name ends in its bits. The types of one byte are the others, such as "ncclFloat8e4m3", and the
/// unsigned one, which is "Unknown".
std::uint64_t size_of(const char* datatype) {
  const std::string_view name = text_of(datatype);
  return name.ends_with("32") ? 4 : name.ends_with("16") ? 2 : name.ends_with("64") ? 8 : 1;
}

void count(NcclCommunicator& communicator, const Collective& call) {
  auto operation = value_named(schema::nccl_functions, text_of(call.function));
  if (!operation) return communicator.note_unknown_operation();
  if (operation == schema::NcclOperation::allreduce && text_of(call.algorithm).ends_with("TREE"))
    operation = schema::NcclOperation::tree_allreduce;
  communicator.collective(*operation, call.root, call.count * size_of(call.datatype));
}

/// The others, such as an all-to-all, come here only if a copy engine runs them. Else they are sends.
void count(NcclCommunicator& communicator, const CollectiveCall& call) {
  const auto operation = value_named(schema::nccl_functions, text_of(call.function));
  if (!operation) return communicator.note_unknown_request();
  communicator.request(*operation, call.root, call.count * size_of(call.datatype));
}

void count(NcclCommunicator& communicator, const PointToPoint& call) {
  const std::string_view function = text_of(call.function);
  if (function == "Send") return communicator.send(call.peer, call.count * size_of(call.datatype));
  if (function != "Recv") communicator.note_unknown_operation();
}

/// Without a handle, NCCL does not call again for the event's end.
template <class AnEvent>
Result start_event(void* context, void** handle, AnEvent* event) {
  *handle = nullptr;
  auto* const communicator = static_cast<NcclCommunicator*>(context);
  if (communicator == nullptr) return success;
  const std::uint64_t type = event->type;
  if (type == collective_event) count(*communicator, event->collective);
  if (type == p2p_event) count(*communicator, event->p2p);
  if (type == collective_call_event) count(*communicator, event->collective_call);
  if (type == group_call_event && event->group_call.is_captured) communicator->note_graph();
  return success;
}

/// The mask is one for all communicators. NCCL adds the events of the calls that lead to these.
Result open(void** context, int* mask, const runtime::NcclMember& member) {
  const runtime::NcclSink* sink = find_sink();
  *context = sink != nullptr ? sink->open(member) : nullptr;
  if (*context != nullptr) __atomic_fetch_or(mask, collective_event | p2p_event, __ATOMIC_RELAXED);
  return success;
}

Result init_4(void** context, int* mask, const char* /*name*/, std::uint64_t id, int nodes, int ranks,
              int rank, void* /*logger*/) {
  return open(
      context, mask,
      {.communicator = id, .size = ranks, .position = rank, .hosts = nodes, .hears_of_graphs = false});
}

Result init_5(void** context, std::uint64_t id, int* mask, const char* /*name*/, int nodes, int ranks,
              int rank, void* /*logger*/) {
  return open(context, mask,
              {.communicator = id, .size = ranks, .position = rank, .hosts = nodes, .hears_of_graphs = true});
}

Result ignore(void* /*object*/) { return success; }
Result ignore_state(void* /*handle*/, int /*state*/, void* /*arguments*/) { return success; }

constinit Profiler<Init4, Event4> version_4{"rankfit", init_4, start_event, ignore, ignore_state, ignore};
constinit Profiler<Init5, Event5> version_5{"rankfit", init_5, start_event, ignore, ignore_state, ignore};

/// By version, what NCCL gets when it asks for that: ours, or all those of the user's own plugin.
constinit std::array<void*, 9> offers{nullptr, nullptr, nullptr, nullptr, &version_4, &version_5};

[[gnu::constructor]] void load() try {
  void* const other = open_other_plugin();
  for (std::size_t version = 1; version < offers.size() && other != nullptr; ++version)
    offers[version] = ::dlsym(other, ("ncclProfiler_v" + std::to_string(version)).c_str());
  ::dlerror();
  if (const runtime::NcclSink* sink = find_sink()) sink->note_plugin(other != nullptr);
} catch (const std::exception&) {
  return;
}

}  // namespace
}  // namespace rankfit::nccl

// NCCL finds the plugin's tables with dlsym, which returns whatever the resolver of an indirect function
// does. So a table can be another library's, or be absent.
using Function = void();
#define RANKFIT_OFFER(version)                                          \
  extern "C" [[gnu::used]] Function* rankfit_nccl_offer_##version() {   \
    return reinterpret_cast<Function*>(rankfit::nccl::offers[version]); \
  }                                                                     \
  extern "C" [[gnu::visibility("default"),                              \
               gnu::ifunc("rankfit_nccl_offer_" #version)]] void ncclProfiler_v##version();
RANKFIT_OFFER(1)
RANKFIT_OFFER(2)
RANKFIT_OFFER(3)
RANKFIT_OFFER(4)
RANKFIT_OFFER(5)
RANKFIT_OFFER(6)
RANKFIT_OFFER(7)
RANKFIT_OFFER(8)
