#pragma once

#include <string>
#include <vector>

#include "core/containers/numbering.hpp"
#include "core/containers/prefix_tree.hpp"
#include "profiler/format/symbols/code_paths.hpp"

namespace rankfit {

/// One line of one function.
struct CodeFrame {
  enum class Origin : std::uint8_t {
    program,
    support,  ///< a system header, or a library of the language
    mpi_library,
    openmp,
    mpi_call,
    name  ///< another frame that the runtime has named
  };

  /// "src/solve.c:42", or else "app+0x12f4"; empty for a name.
  std::string location() const;

  /// What tells places apart: "src/solve.c:42", or in code without lines, the whole function.
  std::string name() const { return line != 0 ? location() : function; }
  /// "solve (src/solve.c:42)".
  std::string text() const;

  auto operator<=>(const CodeFrame&) const = default;

  std::string function;
  std::string module{};  // without its folder
  std::string file{};
  std::uint32_t line = 0;
  std::uint64_t offset = 0;  // if there is no line
  Origin origin = Origin::program;
  bool is_python = false;
};

/// The call paths of all ranks, by source lines. An inlined function has a frame of its own.
class CallTree {
 public:
  using Node = PrefixTree::Node;
  static constexpr Node root = PrefixTree::root;

  CallTree();

  /// Returns the node for each of theirs.
  std::vector<Node> add(const CodePaths& paths);

  std::uint32_t number_of(const CodeFrame& frame);
  Node child(Node parent, std::uint32_t frame_number) {
    const Node node = tree_.child(parent, frame_number);
    if (node == facts_.size()) add_facts(node);
    return node;
  }

  const PrefixTree& shape() const { return tree_; }
  const CodeFrame& frame(Node node) const { return frames_[tree_.key(node)]; }

  const CodeFrame& outermost_frame(Node node) const { return frame(facts_[node].outermost); }

  /// The same for all frames of one function.
  std::uint32_t function_of(Node node) const { return functions_of_frames_[tree_.key(node)]; }
  const std::string& function_name(std::uint32_t function) const { return functions_[function].first; }

  /// The innermost node that the user can change: one of the program with a line, or else without. The node
  /// itself if the program has no frame in its path.
  Node owner(Node node) const;
  bool is_in_program(Node node) const { return facts_[node].program != root; }
  bool is_in_mpi(Node node) const { return frame(node).origin == CodeFrame::Origin::mpi_call; }
  bool is_in_io(Node node) const { return facts_[node].is_in_io; }
  /// Whether the interpreter itself is at work, and not a compiled library that a script has called.
  bool is_interpreting(Node node) const { return facts_[node].is_interpreting; }
  bool is_importing(Node node) const { return facts_[node].is_importing; }
  /// Whether MPI's own code is among its callers.
  bool is_under_mpi(Node node) const { return facts_[node].is_under_mpi; }
  bool is_in_openmp_region(Node node) const { return facts_[node].is_under_openmp; }

  bool is_in_openmp_runtime(Node node) const { return facts_[node].is_inside_openmp && !is_in_mpi(node); }
  /// Whether it is in MPI or in OpenMP's runtime, where a thread mostly waits for others.
  bool is_waiting(Node node) const { return is_in_mpi(node) || facts_[node].is_inside_openmp; }

  /// Whether it waits for another thread to finish or to signal, outside MPI and OpenMP's runtime.
  bool is_idle(Node node) const { return facts_[node].awaits_thread && !is_waiting(node); }

  /// The function of a library that the program has called; empty if it runs its own code.
  std::string callee(Node node) const;

  /// "main (a.c:9) > solve (a.c:4)", with only the last few of the program's frames, and without folders.
  std::string path_text(Node node) const;

 private:
  struct Facts {
    Node outermost = root;
    Node with_line = root;
    Node program = root;
    bool is_under_mpi = false;
    bool is_under_openmp = false;
    bool is_inside_openmp = false;
    bool awaits_thread = false;
    bool is_in_io = false;
    bool is_interpreting = false;
    bool is_importing = false;
  };

  void add_facts(Node node);

  PrefixTree tree_;
  std::vector<Facts> facts_{Facts{}};
  Numbering<CodeFrame> frames_;
  Numbering<std::pair<std::string, std::string>> functions_;  // by name and module
  std::vector<std::uint32_t> functions_of_frames_;
};

}  // namespace rankfit
