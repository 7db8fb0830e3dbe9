#include "planner/store/job_notes.hpp"

#include "core/io/output_file.hpp"
#include "planner/store/placement_cache.hpp"
#include "planner/store/stored_json.hpp"

namespace rankfit {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StoredDoubt, is_binding, reason)

namespace {

void keep_note(const Store& store, const std::string& name, std::string_view kind,
               const nlohmann::json& content) {
  const std::filesystem::path path = store.placements() / name;
  keep_among_placements(store, path, [&] { write_stored(path, kind, content); });
}

}  // namespace

std::optional<double> load_length(const Store& store, const std::string& key) {
  return read_stored_as<double>(store.placements() / (key + ".length.json"), "length");
}

void store_length(const Store& store, const std::string& key, double seconds) {
  keep_note(store, key + ".length.json", "length", seconds);
}

bool had_other_partners(const Store& store, const std::string& key) {
  return read_stored_as<bool>(store.placements() / (key + ".partners.json"), "other_partners")
      .value_or(false);
}

void note_partners(const Store& store, const std::string& key, bool are_others) {
  if (are_others || had_other_partners(store, key))
    keep_note(store, key + ".partners.json", "other_partners", are_others);
}

std::optional<std::filesystem::path> store_rank_numbers(const Store& store, const std::string& run_id,
                                                        std::span<const std::uint32_t> new_ranks) {
  const std::filesystem::path path = store.placements() / (run_id + ".ranks.txt");
  const auto table = [&](std::ostream& out) {
    out << "launcher program\n";
    for (std::size_t rank = 0; rank < new_ranks.size(); ++rank) out << rank << ' ' << new_ranks[rank] << '\n';
  };
  if (!keep_among_placements(store, path, [&] { write_output(path, table, Readers::owner); }))
    return std::nullopt;
  return path;
}

std::optional<StoredDoubt> load_doubt(const Store& store, const std::string& key) {
  return read_stored_as<StoredDoubt>(store.placements() / (key + ".doubt.json"), "doubt");
}

void store_doubt(const Store& store, const std::string& key, const StoredDoubt& doubt) {
  keep_note(store, key + ".doubt.json", "doubt", doubt);
}

}  // namespace rankfit
