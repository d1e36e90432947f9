file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
tags_add_public_library(tagkv ${sources})
target_include_directories(tagkv-objects PRIVATE
                           ${PROJECT_SOURCE_DIR}/libtags/include ${TAGS_XXHASH_INCLUDE})
target_link_libraries(tagkv-objects PRIVATE OpenSSL::Crypto)
target_link_libraries(tagkv PUBLIC tags)
target_link_libraries(tagkv-internal PUBLIC tags)
target_link_libraries(tagkv-shared PUBLIC tags-shared PRIVATE Threads::Threads OpenSSL::Crypto)
target_link_options(tagkv-shared PRIVATE LINKER:--as-needed)

if(NOT TAGS_PROGRAMS)
    return()
endif()

add_subdirectory(cli/formats)

file(GLOB sources CONFIGURE_DEPENDS cli/*.c cli/privacy/*.c)
list(FILTER sources EXCLUDE REGEX "/(buffer|input)\\.c$") # tagkv-formats has them
add_executable(tagkv-cli ${sources})
set_target_properties(tagkv-cli PROPERTIES OUTPUT_NAME tagkv)
target_link_libraries(tagkv-cli PRIVATE tagkv-formats ${TAGS_XXHASH} ${TAGS_STATIC_MALLOC})
include(cli/shell/shell.cmake)
include(server/server.cmake)
