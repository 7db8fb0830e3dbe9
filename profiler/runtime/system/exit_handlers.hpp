#pragma once

#include <csignal>

namespace rankfit::runtime {

enum class ExitCause { signal, exit_call };

/// From now on, `handler` runs before this process dies of a signal or calls exit or _exit. It must be
/// async-signal-safe, and may run more than once. The program still sees its own signal handlers, and they
/// and the default actions have their usual effect.
void install_exit_handler(void (*handler)(ExitCause cause));

/// Gives the signals back, so that another runtime in the process can install its own.
void remove_exit_handler();

/// Takes one signal for good. `handler` returns false for one that is not its own, which then has the effect
/// that the program has asked for.
void claim_signal(int signal, bool (*handler)(siginfo_t* info, void* context));

}  // namespace rankfit::runtime
