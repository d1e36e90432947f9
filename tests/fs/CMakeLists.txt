# Tests of TagFS's model, which need no FUSE.

add_library(fs-fixture STATIC fixture.c)
target_include_directories(fs-fixture PUBLIC ..)
target_link_libraries(fs-fixture PUBLIC tagfs-model test-support)

foreach(topic random rules erasure check full salvage old_copies)
    add_executable(test_fs_${topic} test_${topic}.c)
    target_link_libraries(test_fs_${topic} PRIVATE fs-fixture)
    add_test(NAME fs-${topic} COMMAND test_fs_${topic})
endforeach()
target_link_options(test_fs_full PRIVATE LINKER:--wrap=posix_fallocate)
