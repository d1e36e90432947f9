add_library(power-simulator OBJECT
            cache.c calls.c coroutine.c cuts.c disk.c driver.c ledger.c main.c secrets.c threads.c
            trial.c graph_edits.c graph_model.c graph_workload.c)
target_include_directories(power-simulator PRIVATE ${TAGS_XXHASH_INCLUDE})
target_link_libraries(power-simulator PUBLIC tags)
# The linker can redirect only calls that are still undefined when it sees them.
set_target_properties(power-simulator PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE OFF)

foreach(source calls.c threads.c)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(STRINGS ${source} lines REGEX "^WRAP\\(")
    list(TRANSFORM lines REPLACE "^WRAP\\([^,]*, ([a-z0-9_]+),.*" "LINKER:--wrap=\\1")
    target_link_options(power-simulator INTERFACE ${lines})
endforeach()

add_executable(test_power)
target_link_libraries(test_power PRIVATE power-simulator ${TAGS_MALLOC})

if(TAGS_SANITIZE MATCHES "thread")
    add_test(NAME power COMMAND test_power --images 1)
elseif(TAGS_SANITIZE)
    add_test(NAME power COMMAND test_power --images 1000)
else()
    add_test(NAME power COMMAND test_power --images 10000)
endif()
set_tests_properties(power PROPERTIES SKIP_RETURN_CODE 77)
