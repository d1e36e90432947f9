# The targets are always compiled, and are linked when scripts/fuzz asks for libFuzzer.
function(add_fuzzer name)
    if(TAGS_SANITIZE MATCHES "fuzzer")
        add_executable(${name} ${ARGN})
        target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    else()
        add_library(${name} OBJECT ${ARGN})
    endif()
endfunction()

add_fuzzer(fuzz_store fuzz_store.c forge.c specimen.c)
target_include_directories(fuzz_store PRIVATE ${PROJECT_SOURCE_DIR}/libtags/src)
target_link_libraries(fuzz_store PRIVATE tags ${TAGS_XXHASH})
target_link_options(fuzz_store PRIVATE LINKER:--wrap=getentropy,--wrap=posix_fallocate)

add_fuzzer(fuzz_keyring fuzz_keyring.c)
target_include_directories(fuzz_keyring PRIVATE ${PROJECT_SOURCE_DIR}/libtags/src)
target_link_libraries(fuzz_keyring PRIVATE tags ${TAGS_XXHASH})

add_fuzzer(fuzz_load fuzz_load.c)
target_link_libraries(fuzz_load PRIVATE tagkv-formats)

add_fuzzer(fuzz_request fuzz_request.c)
target_link_libraries(fuzz_request PRIVATE tagkv-protocol)
