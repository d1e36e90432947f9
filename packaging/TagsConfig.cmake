# Defines Tags::tags and Tags::tagkv, which are static, and Tags::tags-shared and Tags::tagkv-shared.

include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(OpenSSL 3 COMPONENTS Crypto)
include("${CMAKE_CURRENT_LIST_DIR}/TagsTargets.cmake")
