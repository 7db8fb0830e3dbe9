#pragma once

namespace rankfit::runtime {

/// From now on, `last_words` runs before this process dies of a signal or calls exit or _exit. It must be
/// async-signal-safe, and may run more than once. The program still sees its own signal handlers, and they
/// and the default actions have their usual effect.
void watch_endings(void (*last_words)());

}  // namespace rankfit::runtime
