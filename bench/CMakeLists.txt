add_executable(tags-bench
    main.c
    harness/fail.c harness/options.c harness/report.c harness/samples.c harness/trial.c
    engines/leveldb.c engines/pairs.c kv/phases.c kv/reopen.c kv/suite.c engines/tagkv.c
    engines/engine.c harness/cap.c ycsb/mix.c ycsb/suite.c ycsb/zipf.c tenants/suite.c
    wide/shapes.c wide/steps.c wide/suite.c
    graph/alloc.c graph/export.c graph/suite.c graph/tags.c graph/traverse.c graph/wordnet.c
    fs/content.c fs/disk.c fs/engine.c fs/large.c fs/phase.c fs/process.c fs/small.c fs/suite.c
    fs/tree.c server/crowd.c server/daemon.c server/suite.c
    privacy/expire.c privacy/plan.c privacy/record.c privacy/roles.c privacy/suite.c privacy/tagkv.c)

find_package(OpenSSL 3 REQUIRED COMPONENTS SSL)
find_library(TAGS_BENCH_leveldb leveldb REQUIRED)
find_library(TAGS_BENCH_yajl yajl REQUIRED)
target_include_directories(tags-bench PRIVATE .)
target_link_libraries(tags-bench PRIVATE
    ${TAGS_MALLOC} tagkv tags ${TAGS_BENCH_leveldb} ${TAGS_BENCH_yajl} Threads::Threads m
    OpenSSL::SSL)

# Builds a peer's adapter, from the sources that follow, if its library and header are installed.
function(add_optional_peer library header)
    find_library(TAGS_BENCH_${library} ${library})
    find_path(TAGS_BENCH_${library}_INCLUDE ${header})
    if(NOT TAGS_BENCH_${library} OR NOT TAGS_BENCH_${library}_INCLUDE)
        message(STATUS "tags-bench leaves out ${library}, which is not installed")
        return()
    endif()
    string(TOUPPER ${library} name)
    target_compile_definitions(tags-bench PRIVATE HAVE_${name})
    target_sources(tags-bench PRIVATE ${ARGN})
    target_include_directories(tags-bench SYSTEM PRIVATE ${TAGS_BENCH_${library}_INCLUDE})
    target_link_libraries(tags-bench PRIVATE ${TAGS_BENCH_${library}})
endfunction()

add_optional_peer(rocksdb rocksdb/c.h engines/rocksdb.c)
add_optional_peer(lmdb lmdb.h engines/lmdb.c)
add_optional_peer(tkrzw tkrzw_dbm_hash.h engines/tkrzw.cc)
add_optional_peer(sqlite3 sqlite3.h engines/sql.c graph/sqlite.c privacy/sqlite.c)
set_target_properties(tags-bench PROPERTIES CXX_STANDARD 17)

# The peer "ext4 through FUSE" is libfuse's own example, built from where Debian installs it.
find_package(PkgConfig REQUIRED)
pkg_check_modules(BENCH_FUSE QUIET fuse3)
find_file(TAGS_BENCH_PASSTHROUGH passthrough_ll.c PATHS /usr/share/doc/libfuse3-dev/examples)
if(BENCH_FUSE_FOUND AND TAGS_BENCH_PASSTHROUGH)
    # A custom command keeps code that is not ours away from our warnings and linters.
    set(passthrough ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/passthrough_ll)
    add_custom_command(OUTPUT ${passthrough} DEPENDS ${TAGS_BENCH_PASSTHROUGH}
        COMMAND ${CMAKE_C_COMPILER} -O2 -w -DHAVE_FALLOCATE -DHAVE_COPY_FILE_RANGE
                ${BENCH_FUSE_CFLAGS} ${TAGS_BENCH_PASSTHROUGH} ${BENCH_FUSE_LDFLAGS}
                -o ${passthrough})
    add_custom_target(passthrough DEPENDS ${passthrough})
    add_dependencies(tags-bench passthrough)
else()
    message(STATUS "tags-bench leaves out ext4-fuse: libfuse's examples are not installed")
endif()
