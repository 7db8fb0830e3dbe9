#include "planner/store/placement_cache.hpp"

#include <bit>
#include <filesystem>

#include "core/digest.hpp"
#include "core/gpu_traffic.hpp"
#include "core/statistics/random.hpp"
#include "core/text.hpp"
#include "planner/store/stored_json.hpp"

namespace rankfit {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_placements = 300;
constexpr std::uint64_t most_placement_bytes = 50'000'000;

struct StoredPlacement {
  std::string made_by;
  std::vector<std::uint32_t> slots;
  std::optional<double> cut_short_after;  // seconds
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StoredPlacement, made_by, slots, cut_short_after)

std::uint64_t bits_of(double number) { return std::bit_cast<std::uint64_t>(number); }

void add_job(Fingerprint& print, const MapRequest& request) {
  std::uint64_t sum = 0;  // whose terms need not wait for each other
  for (const Flow& flow : request.traffic.flows)
    sum += Random::derive(
        Random::derive(std::uint64_t{flow.from.value} << 32 | flow.to.value, flow.volume.bytes),
        flow.volume.messages);
  print.add({sum});
  for (const AllToAll& all_to_all : request.traffic.all_to_alls) {
    for (const Rank rank : all_to_all.members) print.add({rank.value});
    print.add({all_to_all.per_pair.bytes, all_to_all.per_pair.messages});
  }
  for (const RankLoad& load : request.loads)
    print.add({bits_of(load.wall_seconds), bits_of(load.mpi_seconds), bits_of(load.all_io_seconds()),
               load.peak_memory_bytes});
}

void add_devices(Fingerprint& print, const MapRequest& request) {
  const Machine& machine = request.machine;
  for (const Node& node : machine.parts().nodes) {
    for (const Device* nic : node.fast_nics()) print.add_text(format_ranges(nic->near_cores));
  }
  if (!request.traffic.gpu) return;
  print.add({request.traffic.gpu->sends.size(), request.traffic.gpu->groups.size()});
  for (const Node& node : machine.parts().nodes) {
    for (const GpuLink& link : node.gpu_links) print.add({link.a, link.b, bits_of(link.bandwidth)});
  }
  for (const Slot slot : request.baseline) print.add({machine.gpu_of(slot).value_or(UINT32_MAX)});
}

void add_distances(Fingerprint& print, const Machine& machine) {
  const MachineParts& parts = machine.parts();
  for (const Level& level : machine.levels()) print.add({level.distance});
  if (const DistanceMatrix* table = machine.distance_matrix())
    print.add_text({reinterpret_cast<const char*>(table->distances.data()),
                    table->distances.size() * sizeof(std::uint32_t)});
  if (parts.host_distances) parts.host_distances->add_to(print);
  for (const Speeds::Values* values : {&parts.speeds.bandwidths, &parts.speeds.latencies}) {
    for (const auto& [name, value] : *values) print.add({checksum_of(name), bits_of(value)});
  }
}

std::string key_of(const MapRequest& request, bool learns) {
  Fingerprint print;
  print.add_text(RANKFIT_VERSION + allocation_fingerprint(request));
  add_job(print, request);
  add_distances(print, request.machine);
  add_devices(print, request);
  print.add({static_cast<std::uint64_t>(request.constraints.rank_order)});
  for (const std::vector<Slot>& slots : request.constraints.granted_slots) {
    for (const Slot slot : slots) print.add({slot.value});
  }
  for (const Heuristic* step : request.chain.steps) print.add_text(step->name);
  print.add({request.search.seed, static_cast<std::uint64_t>(request.search.effort),
             static_cast<std::uint64_t>(request.objective), learns ? 1U : 0U});
  return print.text();
}

}  // namespace

std::string allocation_fingerprint(const MapRequest& request) {
  const Machine& machine = request.machine;
  const Constraints& constraints = request.constraints;
  const MachineParts& parts = machine.parts();
  Fingerprint print;
  print.add(
      {parts.cores_per_rank, constraints.may_pack ? 1U : 0U, constraints.granted_slots.empty() ? 0U : 1U});
  for (const Level& level : machine.levels()) {
    for (const std::uint32_t first : level.first_slot) print.add({first});
  }
  for (Slot slot; slot.value < machine.slots(); ++slot.value) print.add({machine.core(slot).number});
  for (const Host& host : machine.hosts()) {
    print.add({parts.torus || parts.routers_per_group > 0 || !parts.static_uplinks.empty() ? host.router : 0,
               host.memory_bytes.value_or(0), parts.speeds.bandwidths.count(nic_name(host.name))});
  }
  for (const Slot slot : request.baseline) print.add({slot.value});
  for (const Rank rank : constraints.pinned) print.add({rank.value});
  for (const std::uint32_t rank_class : constraints.classes) print.add({rank_class});
  if (constraints.keeps_hosts_whole) print.add({1});
  return print.text();
}

PlacementCache::PlacementCache(Store store, const MapRequest& request, bool learns, double seconds)
    : store_(std::move(store)),
      request_(request),
      seconds_(seconds),
      path_(store_.placements() / (key_of(request, learns) + ".json")) {}

std::optional<Mapping> PlacementCache::load() const {
  const auto stored = read_stored_as<StoredPlacement>(path_, "search");
  if (!stored || stored->slots.size() != request_.traffic.ranks) return std::nullopt;
  Mapping mapping{stored->made_by, {}, {}};
  std::vector<bool> is_taken(request_.machine.slots(), false);
  for (const std::uint32_t slot : stored->slots) {
    if (slot >= is_taken.size() || is_taken[slot]) return std::nullopt;
    is_taken[slot] = true;
    mapping.placement.emplace_back(slot);
  }
  // A search that was cut short before it found anything is sooner worth another try.
  const double more_time = mapping.placement == request_.baseline ? 1.25 : 2;
  if (stored->cut_short_after && seconds_ >= more_time * *stored->cut_short_after) return std::nullopt;
  mapping.metrics = evaluate(request_.traffic, request_.machine, mapping.placement);
  mapping.baseline_metrics = evaluate(request_.traffic, request_.machine, request_.baseline);
  mapping.was_cut_short = stored->cut_short_after.has_value();
  touch(path_);
  return mapping;
}

void PlacementCache::save(const Mapping& mapping) const {
  StoredPlacement stored{mapping.made_by, {}, mapping.was_cut_short ? std::optional(seconds_) : std::nullopt};
  for (const Slot slot : mapping.placement) stored.slots.push_back(slot.value);
  keep_among_placements(store_, path_, [&] { write_stored(path_, "search", stored); });
}

bool keep_among_placements(const Store& store, const fs::path& path, const std::function<void()>& write) try {
  const bool is_new = seconds_unused(path) < 0;
  store.prepare(store.placements());
  write();
  if (is_new) forget_oldest(store.placements(), most_placements, most_placement_bytes);
  return true;
} catch (const InputError&) {
  return false;
}

}  // namespace rankfit
