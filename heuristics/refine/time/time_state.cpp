#include "heuristics/refine/time/time_state.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace rankfit {

TimeState::TimeState(const TimeModel& model, const FlowGraph& graph, Placement placement,
                     const Setting& setting)
    : model_(model),
      machine_(model.machine()),
      graph_(graph),
      placement_(std::move(placement)),
      ports_(graph.size()),
      occupants_(machine_.slots(), vacant),
      has_work_(setting.node_weight > 0 && !model.work().empty()),
      first_nic_{0} {
  for (std::uint32_t host = 0; host < machine_.hosts().size(); ++host)
    first_nic_.push_back(first_nic_.back() + model.links().nics_on(host));
  partner_at_.resize(first_nic_.back() * turn_pairs);
  for (std::size_t turn = 0; turn < model.turn_count(); ++turn) {
    first_[turn] = static_cast<std::uint32_t>(resources_.size());
    for (const Link& one : model.links().links())
      resources_.push_back({0, 0, 0, one.seconds_per_byte, static_cast<Family>(turn)});
  }
  const auto add_family = [&](Family family, std::uint32_t count, double weight) {
    first_[family] = static_cast<std::uint32_t>(resources_.size());
    resources_.insert(resources_.end(), count, {0, 0, 0, weight, family});
  };
  add_family(own, graph.size(), setting.own_weight);
  add_family(compute, has_work_ ? graph.size() : 0, setting.node_weight);
  add_family(memory, has_work_ ? model.memory().ways() + 1 : 0, setting.node_weight);
  if (has_work_) add(first_[memory] + model.memory().ways(), model.least_memory_seconds());
  for (std::uint32_t i = 0; i < setting.link_bytes.size(); ++i) add(i, setting.link_bytes[i]);
  for (std::uint32_t i = 0; i < setting.own_seconds.size(); ++i) add(first_[own] + i, setting.own_seconds[i]);

  for (Vertex v = 0; v < graph.size(); ++v) put(v, placement_[v]);
  for (Vertex v = 0; v < graph.size(); ++v) {
    add_work(v, placement_[v], 1);
    for (const FlowEdge& one : graph.of(v)) {
      add(first_[own] + v, one.bytes_out * model.seconds_per_remote_byte());
      has_messages_ = has_messages_ || one.messages_out > 0;
      if (host_of(one.with) == host_of(v)) {
        talk_within_host(v, placement_[v], one, 0.5);
        continue;
      }
      add(first_[own] + v, one.messages_out * send(ports_[v], ports_[one.with], one.turn_out, one.bytes_out));
      new_value_.cost += double{one.bytes_out} * machine_.host_distance(host_of(v), host_of(one.with));
    }
  }
  keep();
  sharpen(0);
}

void TimeState::put(Vertex v, Slot slot) {
  placement_[v] = slot;
  ports_[v] = model_.links().port_of(slot);
  occupants_[slot.value] = v;
}

inline void TimeState::add(std::uint32_t resource, double amount) {
  Resource& one = resources_[resource];
  one.change += amount;
  if (!one.has_changed) changed_.push_back(resource);
  one.has_changed = true;
  ++updates_;
}

double TimeState::send(Port from, Port to, Turn turn, double bytes) {
  double latency = 0;
  model_.links().follow(from, to, [&](std::uint32_t number) {
    add(first_[turn] + number, bytes);
    if (has_messages_) latency += model_.links().latency_of(number);
  });
  return latency;
}

void TimeState::talk_within_host(Vertex v, Slot slot, const FlowEdge& one, double factor) {
  const Slot other = placement_[one.with];
  const std::size_t level = machine_.common_level(slot, other);
  TimeModel::Path path = model_.path_at(level);
  path.seconds_per_byte -= model_.seconds_per_remote_byte();  // which every byte has been charged
  add(first_[own] + v, factor * path.seconds(one.bytes_out, one.messages_out));
  add(first_[own] + one.with, factor * path.seconds(one.bytes_in, one.messages_in));
  if (model_.crosses_bus(slot, other)) add(model_.links().bus_of(host_of(one.with)), factor * one.bytes());
  new_value_.cost += factor * one.bytes() * machine_.levels()[level].distance;
}

void TimeState::add_work(Vertex v, Slot slot, double sign) {
  if (!has_work_) return;
  add(first_[compute] + v, sign * model_.compute_seconds(v, slot));
  model_.memory().draw(slot, sign * model_.work()[v].memory_bytes,
                       [&](std::uint32_t way, double seconds) { add(first_[memory] + way, seconds); });
}

inline std::uint32_t& TimeState::place_of_partner(const FlowEdge& one) {
  return partner_at_[(first_nic_[ports_[one.with].host] + ports_[one.with].nic) * turn_pairs + one.turns()];
}

/// Partners behind one NIC share their way, which is followed once.
void TimeState::change_port(Vertex v, Port from, Port to) {
  partners_.clear();
  for (const FlowEdge& one : graph_.of(v)) {
    const Port port = ports_[one.with];
    std::uint32_t& at = place_of_partner(one);
    if (at >= partners_.size() || partners_[at].port != port || partners_[at].turn_out != one.turn_out ||
        partners_[at].turn_in != one.turn_in) {
      at = static_cast<std::uint32_t>(partners_.size());
      partners_.push_back({port, one.turn_out, one.turn_in});
    }
    partners_[at].bytes_out += one.bytes_out;
    partners_[at].bytes_in += one.bytes_in;
    partners_[at].messages_out += one.messages_out;
  }
  double later_out = 0;
  for (Partner& partner : partners_) {
    for (const auto& [port, sign] : {std::pair(from, -1.0), std::pair(to, 1.0)}) {
      if (port.host == partner.port.host) continue;
      later_out +=
          sign * partner.messages_out * send(port, partner.port, partner.turn_out, sign * partner.bytes_out);
      partner.later_in += sign * send(partner.port, port, partner.turn_in, sign * partner.bytes_in);
      new_value_.cost += sign * (partner.bytes_out + partner.bytes_in) *
                         machine_.host_distance(port.host, partner.port.host);
    }
  }
  if (!has_messages_) return;
  add(first_[own] + v, later_out);
  for (const FlowEdge& one : graph_.of(v))
    add(first_[own] + one.with, one.messages_in * partners_[place_of_partner(one)].later_in);
}

void TimeState::move(Vertex v, Slot to) {
  const Slot from = placement_[v];
  const Port new_port = model_.links().port_of(to);
  for (const FlowEdge& one : graph_.of(v)) {
    if (host_of(one.with) == host_of(v)) talk_within_host(v, from, one, -1);
    if (host_of(one.with) == new_port.host) talk_within_host(v, to, one, 1);
  }
  updates_ += graph_.of(v).size();
  if (new_port != ports_[v]) change_port(v, ports_[v], new_port);
  add_work(v, from, -1);
  add_work(v, to, 1);
  put(v, to);
}

inline double TimeState::raised(double seconds, Family family) const {
  // Far below the peak, the powers would become subnormal numbers, which are slow.
  constexpr double negligible = 1e-4;
  double power = seconds * scales_[family];
  if (power < negligible) return 0;
  for (int i = 0; i < squarings_; ++i) power *= power;
  return power;
}

double TimeState::norm_of(const std::array<double, families>& sums) const {
  double total = 0;
  for (std::size_t family = 0; family < families; ++family) {
    double root = sums[family];
    if (root <= 0) continue;
    for (int i = 0; i < squarings_; ++i) root = std::sqrt(root);
    total += root / scales_[family];
  }
  return total;
}

TimeState::Value TimeState::try_swap(Vertex v, Slot slot) {
  moved_ = v;
  displaced_ = occupants_[slot.value];
  origin_ = placement_[v];
  new_value_ = value_;
  occupants_[origin_.value] = vacant;
  move(v, slot);
  if (displaced_ != vacant) move(displaced_, origin_);
  new_sums_ = sums_;
  for (const std::uint32_t number : changed_) {
    const Resource& one = resources_[number];
    new_sums_[one.family] += raised(one.seconds + one.change * one.seconds_per_unit, one.family) - one.raised;
  }
  updates_ += changed_.size();
  new_value_.seconds = norm_of(new_sums_);
  return new_value_;
}

void TimeState::keep() {
  for (const std::uint32_t number : changed_) {
    Resource& one = resources_[number];
    one.seconds += std::exchange(one.change, 0) * one.seconds_per_unit;
    one.raised = raised(one.seconds, one.family);
    one.has_changed = false;
  }
  changed_.clear();
  // A sum that has lost its greatest terms is mostly their rounding errors.
  constexpr double worn_share = 1e-7;
  bool is_worn = false;
  for (std::size_t family = 0; family < families; ++family) {
    greatest_sums_[family] = std::max(greatest_sums_[family], new_sums_[family]);
    is_worn = is_worn || new_sums_[family] < worn_share * greatest_sums_[family];
  }
  sums_ = new_sums_;
  value_ = new_value_;
  if (is_worn) sharpen(squarings_);
}

void TimeState::undo() {
  for (const std::uint32_t number : changed_) {
    resources_[number].change = 0;
    resources_[number].has_changed = false;
  }
  changed_.clear();
  const Slot target = placement_[moved_];
  occupants_[target.value] = vacant;
  if (displaced_ != vacant) put(displaced_, target);
  put(moved_, origin_);
}

TimeState::Peak TimeState::peak() const {
  std::array<double, families> peaks{};
  for (const Resource& one : resources_) peaks[one.family] = std::max(peaks[one.family], one.seconds);
  return {std::accumulate(peaks.begin(), peaks.begin() + compute, 0.0), peaks[compute] + peaks[memory]};
}

void TimeState::sharpen(int squarings) {
  squarings_ = squarings;
  // A family without load gets the scale of the others, by which any that it may get will count.
  constexpr double least_share = 1e-3;
  scales_.fill(std::max(1e-30, least_share * peak().communication));
  for (const Resource& one : resources_) scales_[one.family] = std::max(scales_[one.family], one.seconds);
  for (double& scale : scales_) scale = 1 / scale;
  sums_.fill(0);
  for (Resource& one : resources_) sums_[one.family] += one.raised = raised(one.seconds, one.family);
  greatest_sums_ = sums_;
  value_.seconds = norm_of(sums_);
  updates_ += resources_.size();
}

}  // namespace rankfit
