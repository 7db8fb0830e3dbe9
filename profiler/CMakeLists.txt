add_subdirectory(parts)
add_subdirectory(format)
add_subdirectory(probe)
add_subdirectory(runtime)
