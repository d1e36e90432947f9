add_executable(tags-bench
    main.c
    harness/fail.c harness/options.c harness/report.c harness/samples.c harness/trial.c
    kv/leveldb.c kv/pairs.c kv/phases.c kv/reopen.c kv/suite.c kv/tagkv.c
    graph/alloc.c graph/export.c graph/suite.c graph/tags.c graph/traverse.c graph/wordnet.c)

find_library(TAGS_BENCH_leveldb leveldb REQUIRED)
find_library(TAGS_BENCH_yajl yajl REQUIRED)
target_include_directories(tags-bench PRIVATE .)
target_link_libraries(tags-bench PRIVATE
    ${TAGS_MALLOC} tagkv tags ${TAGS_BENCH_leveldb} ${TAGS_BENCH_yajl} Threads::Threads)

# Builds a peer's adapter if its library and header are installed.
function(add_optional_peer library header source)
    find_library(TAGS_BENCH_${library} ${library})
    find_path(TAGS_BENCH_${library}_INCLUDE ${header})
    if(NOT TAGS_BENCH_${library} OR NOT TAGS_BENCH_${library}_INCLUDE)
        message(STATUS "tags-bench leaves out ${library}, which is not installed")
        return()
    endif()
    string(TOUPPER ${library} name)
    target_compile_definitions(tags-bench PRIVATE HAVE_${name})
    target_sources(tags-bench PRIVATE ${source})
    target_include_directories(tags-bench SYSTEM PRIVATE ${TAGS_BENCH_${library}_INCLUDE})
    target_link_libraries(tags-bench PRIVATE ${TAGS_BENCH_${library}})
endfunction()

add_optional_peer(rocksdb rocksdb/c.h kv/rocksdb.c)
add_optional_peer(lmdb lmdb.h kv/lmdb.c)
add_optional_peer(tkrzw tkrzw_dbm_hash.h kv/tkrzw.cc)
add_optional_peer(sqlite3 sqlite3.h graph/sqlite.c)
set_target_properties(tags-bench PROPERTIES CXX_STANDARD 17)
