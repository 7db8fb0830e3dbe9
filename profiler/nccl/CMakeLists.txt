add_library(rankfit-nccl SHARED other_plugin.cpp plugin.cpp)
rankfit_runtime_library(rankfit-nccl)
target_link_libraries(rankfit-nccl PRIVATE rankfit_runtime_tools)
# NCCL closes it with its last communicator, and may open it again.
target_link_options(rankfit-nccl PRIVATE LINKER:-z,nodelete LINKER:--exclude-libs,ALL)
set_property(GLOBAL APPEND PROPERTY rankfit_collectors rankfit-nccl)
