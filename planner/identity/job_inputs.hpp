#pragma once

#include <filesystem>
#include <map>
#include <span>

#include "emitters/job.hpp"
#include "planner/identity/identity.hpp"

namespace rankfit {

/// The words of a launch line that belong to the programs. Those of a shell's line are taken singly.
Command program_words(const Job& job);

/// Finds the inputs of a job that starts in a folder with these words.
class InputFinder {
 public:
  InputFinder(std::filesystem::path folder, const Command& words);

  /// Empty for the standard input, and for a word that the job lacks.
  std::string path_of(const InputPlace& place) const;

  /// `all` are the paths that the job opened.
  InputPlace place_of(const std::string& path, std::span<const std::string> all) const;

 private:
  std::string from_folder(const std::string& path) const;
  InputPlace around_a_word(const std::string& path, std::span<const std::string> all) const;

  std::filesystem::path folder_;
  std::vector<std::string> values_;
  std::vector<std::string> named_;  // the path that each word stands for
};

/// A job that is about to start. It reads each file once, when that is first asked for.
class JobInputs {
 public:
  /// `standard_input` is what the job will find there.
  JobInputs(const StartingJob& job, const FileState& standard_input);

  /// With the standard input and the files on the line.
  const Identity& identity() const { return identity_; }
  const std::filesystem::path& folder() const { return folder_; }
  const InputFinder& finder() const { return finder_; }

  /// With the inputs that the recorded job had too, as they are now.
  Identity seen_like(const Identity& recorded);

 private:
  const FileState& state_at(const InputPlace& place, Detail detail);

  Identity identity_;
  std::filesystem::path folder_;
  InputFinder finder_;
  std::map<std::pair<std::string, Detail>, FileState> states_;
};

}  // namespace rankfit
