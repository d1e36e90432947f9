find_library(TAGS_CMOCKA cmocka REQUIRED)

# Labels tests in which threads meet. Only these are built and run under the thread sanitizer.
# The program of a test a-b is test_a_b, or else one of the commands.
add_custom_target(threaded-tests)
add_dependencies(threaded-tests tagkv-cli tagfs)
function(label_threaded)
    foreach(test ${ARGN})
        set_property(TEST ${test} APPEND PROPERTY LABELS threads)
        string(REPLACE - _ program test_${test})
        if(TARGET ${program})
            add_dependencies(threaded-tests ${program})
        endif()
    endforeach()
endfunction()

add_library(test-support STATIC support.c keys.c volume.c)
target_link_libraries(test-support PUBLIC tags ${TAGS_CMOCKA} ${TAGS_MALLOC})

foreach(topic compact model crash damage threads erasure space faults listing batches rules groups sessions store
        stream)
    add_executable(test_${topic} test_${topic}.c)
    target_link_libraries(test_${topic} PRIVATE test-support)
    add_test(NAME ${topic} COMMAND test_${topic})
endforeach()
target_link_options(test_stream PRIVATE LINKER:--wrap=sync_file_range)
target_link_options(test_faults PRIVATE
                    LINKER:--wrap=posix_fallocate,--wrap=fdatasync,--wrap=pwrite
                    LINKER:--wrap=fsync,--wrap=posix_fadvise)

foreach(topic check backup salvage mend forged)
    add_executable(test_${topic} test_${topic}.c sample.c)
    target_include_directories(test_${topic} PRIVATE ${PROJECT_SOURCE_DIR}/libtags/src)
    target_link_libraries(test_${topic} PRIVATE test-support tagkv ${TAGS_XXHASH})
    add_test(NAME ${topic} COMMAND test_${topic})
endforeach()
if(IS_DIRECTORY /dev/shm) # they write hundreds of small stores
    set_tests_properties(check salvage mend PROPERTIES ENVIRONMENT TMPDIR=/dev/shm)
endif()

# Between them these grow, shrink, read ahead and recover a store, as if pages had 64 KiB.
foreach(topic space compact crash salvage)
    target_sources(test_${topic} PRIVATE large_pages.c)
    target_link_options(test_${topic} PRIVATE
                        LINKER:--wrap=sysconf,--wrap=mmap,--wrap=munmap,--wrap=madvise)
endforeach()
add_test(NAME small-memory COMMAND test_compact "*usual_pairs*")
set_tests_properties(small-memory PROPERTIES ENVIRONMENT TAGS_TEST_SMALL_MEMORY=1)

foreach(topic raw full)
    add_executable(test_${topic} test_${topic}.c)
    target_link_libraries(test_${topic} PRIVATE test-support)
    add_test(NAME ${topic} COMMAND test_${topic})
    set_tests_properties(${topic} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
add_test(NAME full-cli COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/test_full.sh $<TARGET_FILE:tagkv-cli>)
set_tests_properties(full-cli PROPERTIES SKIP_RETURN_CODE 77)
target_link_options(test_raw PRIVATE LINKER:--wrap=pwrite)

add_executable(test_failures test_failures.c inject.c)
target_link_libraries(test_failures PRIVATE test-support tagkv)
foreach(call malloc calloc realloc strdup asprintf free mmap munmap pthread_create
        EVP_CIPHER_CTX_new RAND_priv_bytes open mkostemp linkat renameat2 fcntl fstat fstatvfs lseek
        pwrite posix_fallocate fallocate ftruncate fdatasync fsync getentropy)
    target_link_options(test_failures PRIVATE LINKER:--wrap=${call})
endforeach()
add_test(NAME failures COMMAND test_failures)
if(IS_DIRECTORY /dev/shm) # it writes thousands of small stores
    set_tests_properties(failures PROPERTIES ENVIRONMENT TMPDIR=/dev/shm)
endif()

find_program(TAGS_VALGRIND valgrind)
if(TAGS_VALGRIND AND NOT TAGS_SANITIZE)
    add_test(NAME valgrind COMMAND ${TAGS_VALGRIND} --quiet --error-exitcode=1
             --soname-synonyms=somalloc=*jemalloc* $<TARGET_FILE:test_space> "*oldest_data*")
endif()

add_executable(test_tagkv test_tagkv.c)
target_link_libraries(test_tagkv PRIVATE tagkv ${TAGS_CMOCKA} ${TAGS_MALLOC})
add_test(NAME tagkv COMMAND test_tagkv)

foreach(topic order order_model)
    add_executable(test_${topic} test_${topic}.c order_support.c)
    target_link_libraries(test_${topic} PRIVATE tagkv test-support)
    target_link_options(test_${topic} PRIVATE
                        LINKER:--wrap=tags_rank,--wrap=tags_follow_ranks,--wrap=tags_list_edges)
    add_test(NAME ${topic} COMMAND test_${topic})
endforeach()

foreach(topic tenants tenants_model destroy)
    add_executable(test_${topic} test_${topic}.c tenants.c)
    target_link_libraries(test_${topic} PRIVATE test-support tagkv-internal)
    add_test(NAME ${topic} COMMAND test_${topic})
endforeach()
target_include_directories(test_destroy PRIVATE ${PROJECT_SOURCE_DIR}/libtags/src)
target_link_libraries(test_destroy PRIVATE ${TAGS_XXHASH})
if(IS_DIRECTORY /dev/shm) # they sync often, and test no disk
    set_tests_properties(tenants tenants_model destroy PROPERTIES ENVIRONMENT TMPDIR=/dev/shm)
endif()

add_test(NAME cli COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/test_cli.sh $<TARGET_FILE:tagkv-cli>)

label_threaded(threads sessions groups store stream erasure faults backup compact tagkv order tenants destroy)
# Started first, so that a run does not end with one of them alone.
set_tests_properties(space failures cli PROPERTIES COST 10)

if(NOT TAGS_SANITIZE)
    add_test(NAME layers
             COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/test_layers.sh $<TARGET_FILE:tagkv-cli>)
    set_tests_properties(layers PROPERTIES ENVIRONMENT BUILD=${PROJECT_BINARY_DIR})
endif()
if(TAGS_INSTALL)
    add_subdirectory(install)
endif()
add_subdirectory(cli_privacy)
add_subdirectory(io)
add_subdirectory(server)
add_subdirectory(report)
add_subdirectory(power)
add_subdirectory(privacy)
add_subdirectory(mount)

add_subdirectory(fuzz)
add_subdirectory(fs)
add_subdirectory(encryption)
add_subdirectory(fixtures)
