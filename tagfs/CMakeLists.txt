add_library(tagfs-model STATIC
    model/anchor.c
    model/attributes.c
    model/blockmap.c
    model/blocks.c
    model/census.c
    model/check.c
    model/directory.c
    model/file.c
    model/inode.c
    model/mend.c
    model/names.c
    model/orphans.c
    model/txn.c
    model/xattr.c)
target_include_directories(tagfs-model PUBLIC .)
target_link_libraries(tagfs-model PUBLIC tags)

find_package(PkgConfig REQUIRED)
pkg_check_modules(FUSE REQUIRED IMPORTED_TARGET fuse3>=3.14)

add_executable(tagfs
    command/daemon.c
    command/main.c
    command/mount.c
    command/options.c
    fuse/attributes.c
    fuse/data.c
    fuse/escort.c
    fuse/loop.c
    fuse/names.c
    fuse/references.c
    fuse/serve.c
    fuse/setid.c
    fuse/syncer.c
    fuse/vacancies.c
    fuse/volume.c)
target_compile_definitions(tagfs PRIVATE FUSE_USE_VERSION=35)
target_link_libraries(tagfs PRIVATE
    tagfs-model tags-cli PkgConfig::FUSE Threads::Threads ${TAGS_STATIC_MALLOC})
