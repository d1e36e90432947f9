# What `cmake --install` installs. Each component is also a Debian package.
#   library      the shared libraries
#   development  headers, static libraries, and what pkg-config and find_package read
#   programs     tagkv, tagfs and their manual

include(GNUInstallDirs)
add_custom_target(tags-installed ALL) # all that is installed, without tests or benchmarks
include(libraries.cmake)
if(TAGS_PROGRAMS)
    include(programs.cmake)
endif()
if(PROJECT_IS_TOP_LEVEL)
    include(debian.cmake)
endif()
