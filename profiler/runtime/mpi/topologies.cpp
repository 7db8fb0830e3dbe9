#include <string>

#include "profiler/format/schema.hpp"
#include "profiler/runtime/mpi/hooks.hpp"

// The topologies that a program declares are hints at its pattern, even before it has sent anything.
namespace rankfit::runtime {
namespace {

template <class Item>
std::string json_list(std::size_t count, Item item) {
  std::string text = "[";
  for (std::size_t i = 0; i < count; ++i) text.append(i == 0 ? "" : ",").append(item(i));
  return text + "]";
}

std::string json_flag(int value) { return value != 0 ? "true" : "false"; }

void keep_graph(Recorder& recorder, MPI_Comm communicator, int reorder) {
  if (communicator == MPI_COMM_NULL) return;
  PeerGroup& group = recorder.group(communicator);
  const auto neighbour = [&](std::size_t i) {
    return std::to_string(group.world_rank(group.neighbours()[i]));
  };
  std::string record = schema::record_start(schema::Kind::topology) + R"(,"type":"graph","rank":)" +
                       std::to_string(group.world_rank(group.own_rank())) + R"(,"reorder":)" +
                       json_flag(reorder) + R"(,"neighbours":)" +
                       json_list(group.neighbours().size(), neighbour);
  if (const std::vector<int>& weights = group.neighbour_weights(); !weights.empty()) {
    record += R"(,"weights":)" +
              json_list(weights.size(), [&](std::size_t i) { return std::to_string(weights[i]); });
  }
  keep_record(record + "}\n");
}

}  // namespace

void on_cart_create(Recorder& recorder, Unused, int dimensions, const int* sizes, const int* periodic,
                    int reorder, const MPI_Comm* made) {
  if (*made == MPI_COMM_NULL) return;
  PeerGroup& group = recorder.group(*made);
  const Members* members = group.own_rank() == 0 ? group.members() : nullptr;
  if (members == nullptr) return;
  const auto run = [&](std::size_t i) {
    const std::array numbers{members->runs[i].first, members->runs[i].count, members->runs[i].stride};
    return json_list(numbers.size(), [&](std::size_t n) { return std::to_string(numbers[n]); });
  };
  keep_record(schema::record_start(schema::Kind::topology) + R"(,"type":"cartesian","reorder":)" +
              json_flag(reorder) + R"(,"members":)" + json_list(members->runs.size(), run) + R"(,"sizes":)" +
              json_list(dimensions, [&](std::size_t i) { return std::to_string(sizes[i]); }) +
              R"(,"periodic":)" +
              json_list(dimensions, [&](std::size_t i) { return json_flag(periodic[i]); }) + "}\n");
}

void on_graph_create(Recorder& recorder, Unused, Unused, Unused, Unused, int reorder, const MPI_Comm* made) {
  keep_graph(recorder, *made, reorder);
}

void on_dist_graph_create(Recorder& recorder, Unused, Unused, Unused, Unused, Unused, Unused, Unused,
                          int reorder, const MPI_Comm* made) {
  keep_graph(recorder, *made, reorder);
}

void on_dist_graph_create_adjacent(Recorder& recorder, Unused, Unused, Unused, Unused, Unused, Unused, Unused,
                                   Unused, int reorder, const MPI_Comm* made) {
  keep_graph(recorder, *made, reorder);
}

}  // namespace rankfit::runtime
