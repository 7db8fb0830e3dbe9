#pragma once

#include "planner/store/run_note.hpp"
#include "planner/store/stored_json.hpp"

// The names of these members are those of a released format.
namespace rankfit {

NLOHMANN_JSON_SERIALIZE_ENUM(FileState::Kind, {{FileState::Kind::unknown, "unknown"},
                                               {FileState::Kind::absent, "absent"},
                                               {FileState::Kind::whole, "whole"},
                                               {FileState::Kind::sampled, "sampled"}})
NLOHMANN_JSON_SERIALIZE_ENUM(FileState::Role, {{FileState::Role::program, "program"},
                                               {FileState::Role::script, "script"},
                                               {FileState::Role::data, "data"}})
NLOHMANN_JSON_SERIALIZE_ENUM(InputPlace::Anchor, {{InputPlace::Anchor::folder, "folder"},
                                                  {InputPlace::Anchor::word, "word"},
                                                  {InputPlace::Anchor::beside_word, "beside-word"},
                                                  {InputPlace::Anchor::around_word, "around-word"},
                                                  {InputPlace::Anchor::standard_input, "standard-input"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FileState, kind, role, size, checksum, modified_ns, lines)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(InputPlace, anchor, word, path)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Identity, ranks, words, variables, libraries, inputs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TrafficSignature, bytes, messages, message_size, partners)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RecordingName, id, program_key, line_key, folder_key, bytes, profile)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Recording, identity, traffic, profile_checksum, flaw,
                                                surprises, was_crowded)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(MeasuredRun, id, was_mapped, was_planned, has_failed,
                                                is_variant, computing_seconds, nodes, hardware, volume,
                                                mpi_seconds, launch_seconds, own_seconds, binding, was_mended,
                                                crowded_threads, was_declined_unasked)

inline void to_json(nlohmann::json& json, Action action) { json = name_of(action); }

/// No action may pass for another, as it would with the library's macro.
inline void from_json(const nlohmann::json& json, Action& action) {
  nlohmann::json by_name;
  for (const Action known : {Action::recorded, Action::mapped, Action::as_typed})
    by_name[std::string(name_of(known))] = static_cast<int>(known);
  action = static_cast<Action>(by_name.at(json.get<std::string>()).get<int>());
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LoggedRun, id, start_ns, user, batch_job, program, profile, job, campaign,
                                   ranks, nodes, action, reason, result, exit_status, seconds, own_seconds,
                                   communication_share, predicted_speedup, typed_seconds, typed_runs)

NLOHMANN_JSON_SERIALIZE_ENUM(RunNote::Source, {{RunNote::Source::given, "given"},
                                               {RunNote::Source::none, "none"},
                                               {RunNote::Source::recording, "recording"},
                                               {RunNote::Source::loose, "loose"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RunNote, run, source, expected, folder, identity, is_variant,
                                                kin, outdated, length_key, was_planned, links_mpi,
                                                spared_nodes, threads, binding, granted_cpus, was_mended,
                                                keeps_order, was_declined_unasked)

}  // namespace rankfit
