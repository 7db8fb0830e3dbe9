#pragma once

namespace rankfit::nccl {

/// NCCL has room for one profiler plugin. This opens the library in which it would have looked for that if
/// ours had not been named: by its configuration files, by its default name, or in its network plugin. Null
/// if there is none.
void* open_other_plugin();

}  // namespace rankfit::nccl
