# Tests on a real mount. `ctest -L mount` runs them all.

function(add_mount_test name)
    add_test(NAME mount-${name}
             COMMAND bash ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/isolate.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
                     ${ARGN})
    set_tests_properties(mount-${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS mount)
endfunction()

set(programs names listings data attributes)
set(scripts mounting secure mishaps encrypted)
if(NOT TAGS_SANITIZE)
    list(APPEND programs scale)
    list(APPEND scripts device idle outside)
    if(TAGS_BENCH)
        list(APPEND scripts bench)
    endif()
endif()

add_library(mount-fixture STATIC fixture.c)
target_link_libraries(mount-fixture PUBLIC ${TAGS_CMOCKA})

foreach(topic ${programs})
    add_executable(test_mount_${topic} test_${topic}.c)
    target_link_libraries(test_mount_${topic} PRIVATE mount-fixture)
    add_mount_test(${topic} $<TARGET_FILE:test_mount_${topic}>)
endforeach()
add_mount_test(data-secure env TAGFS_OPTIONS=secure $<TARGET_FILE:test_mount_data>)

foreach(topic ${scripts})
    add_mount_test(${topic} bash ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.sh)
endforeach()

label_threaded(mount-names mount-listings mount-data mount-data-secure mount-mounting mount-secure)
set_tests_properties(mount-secure mount-mishaps PROPERTIES COST 10)
