#pragma once

#include <string>

#include "profiler/format/profile.hpp"

// Each gives one input to a reader, and the result to the code that relies on the reader's checks.
namespace rankfit {

/// Lines of NAME=value and, after a line "--", the text of the file that the value FILE stands for.
void fuzz_batch(const std::string& text);
/// The same, with a launch line among the variables.
void fuzz_launch(const std::string& text);

/// A profile, up to its report and its timeline.
void fuzz_report(const std::string& text);
/// A profile, up to the replay of its events and a placement.
void fuzz_replay(const std::string& text);
void replay_and_map(const Profile& profile);
/// One rank's records in the folder of a job that was killed.
void fuzz_parts(const std::string& text);

/// JOB and ALLOCATION stand for the fingerprints, which no fuzzer would guess.
void fuzz_trial(const std::string& text);
/// One record, in the place of its like in the sample store.
void fuzz_store(const std::string& text);

/// A trace that libotf2 writes from a script, so that only its meaning is faulty.
void fuzz_otf2(const std::string& text);
/// The same, and the script may also damage the files.
void fuzz_otf2_bytes(const std::string& text);

}  // namespace rankfit
