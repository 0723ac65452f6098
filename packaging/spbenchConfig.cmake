# find_package(spbench) gives the target spbench::spbench, which is the shared library.
# The paths are relative to this file, so an installation can be moved.
get_filename_component(_spbench_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_spbench_prefix "${_spbench_prefix}/../../.." ABSOLUTE)
if(NOT TARGET spbench::spbench)
    add_library(spbench::spbench SHARED IMPORTED)
    set_target_properties(spbench::spbench PROPERTIES
        IMPORTED_LOCATION "${_spbench_prefix}/lib/libspbench.so.1"
        IMPORTED_SONAME libspbench.so.1
        INTERFACE_INCLUDE_DIRECTORIES "${_spbench_prefix}/include")
endif()
unset(_spbench_prefix)
