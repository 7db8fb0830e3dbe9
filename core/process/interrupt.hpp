#pragma once

namespace rankfit {

/// From now on, SIGINT and SIGTERM are only noted. One that follows a second or more later ends the process.
/// Call it before any thread is started that could take them.
void note_interrupts();

/// The signal that was noted, or 0.
int interrupt_signal();

}  // namespace rankfit
