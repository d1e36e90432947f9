# Executables link one of these. The libraries leave the choice of malloc to their users.
#   TAGS_MALLOC         for tests and benchmarks
#   TAGS_STATIC_MALLOC  for the commands: the shared jemalloc loads the C++ runtime, which would
#                       slow every start

if(TAGS_SANITIZE)
    return() # sanitizers bring their own
endif()

find_library(TAGS_JEMALLOC jemalloc REQUIRED)
find_library(TAGS_JEMALLOC_ARCHIVE NAMES libjemalloc_pic.a libjemalloc.a REQUIRED)
set(TAGS_MALLOC ${TAGS_JEMALLOC})
set(TAGS_STATIC_MALLOC -Wl,--undefined=mallctl ${TAGS_JEMALLOC_ARCHIVE} m)
