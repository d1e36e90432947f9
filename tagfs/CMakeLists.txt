file(GLOB sources CONFIGURE_DEPENDS model/*.c)
tags_add_merged_library(tagfs-model tagfs-model ${sources})
target_include_directories(tagfs-model-objects PRIVATE . ${PROJECT_SOURCE_DIR}/libtags/include)
target_include_directories(tagfs-model PUBLIC .)
target_link_libraries(tagfs-model PUBLIC tags)

find_package(PkgConfig REQUIRED)
pkg_check_modules(FUSE REQUIRED IMPORTED_TARGET fuse3>=3.14)

file(GLOB sources CONFIGURE_DEPENDS command/*.c fuse/*.c)
add_executable(tagfs ${sources})
target_compile_definitions(tagfs PRIVATE FUSE_USE_VERSION=35)
target_link_libraries(tagfs PRIVATE
    tagfs-model tags-cli PkgConfig::FUSE Threads::Threads ${TAGS_STATIC_MALLOC})
# Clang objects to the -1U inside libfuse's FUSE_OPT_KEY.
set_source_files_properties(command/options.c PROPERTIES
                            COMPILE_OPTIONS $<$<C_COMPILER_ID:Clang>:-Wno-implicit-int-conversion>)
