#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "core/error.hpp"

namespace rankfit {

/// The bandwidths and latencies that the user has given or `calibrate` has measured, by the names in
/// docs/machines.md. What is missing has a default.
class Speeds {
 public:
  using Values = std::map<std::string, double, std::less<>>;

  /// Each takes a name, and a number with its unit, such as "uplink" and "5 Mbit/s".
  void read_bandwidth(std::string_view name, std::string_view value, const Where& where);
  void read_latency(std::string_view name, std::string_view value, const Where& where);

  /// The same for "nic=10Gbit/s,uplink=20Gbit/s".
  void read_list(std::string_view list, decltype(&Speeds::read_bandwidth) read, const Where& where);

  /// Takes over all that the other has.
  void replace_with(const Speeds& other);

  /// Bytes a second, and seconds. An uplink without a bandwidth of its own has that of a NIC.
  double bandwidth(std::string_view name) const;
  double latency(std::string_view name) const;

  bool empty() const { return bandwidths.empty() && latencies.empty(); }

  Values bandwidths;
  Values latencies;
};

/// Bytes a second, from text such as "100 Gbit/s".
double parse_bandwidth(std::string_view text, const Where& where);

/// The name of the uplinks of the switches at this height above the leaves.
std::string uplink_name(std::size_t height);

/// The name of one host's own bandwidth.
std::string nic_name(std::string_view host);

/// "12.5 Gbit/s" and "1.5 us", which read back to four digits.
std::string bandwidth_text(double bytes_per_second);
std::string duration_text(double seconds, int digits = 3);

}  // namespace rankfit
