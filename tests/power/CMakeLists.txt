add_library(power-simulator OBJECT
            cache.c calls.c coroutine.c cuts.c disk.c driver.c ledger.c main.c secrets.c tally.c
            threads.c trial.c graph_edits.c graph_model.c graph_workload.c)
target_include_directories(power-simulator PRIVATE ${TAGS_XXHASH_INCLUDE})
target_link_libraries(power-simulator PUBLIC tags)
# The linker can redirect only calls that are still undefined when it sees them.
set_target_properties(power-simulator PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE OFF)

foreach(source calls.c threads.c)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(STRINGS ${source} lines REGEX "^WRAP\\(")
    list(TRANSFORM lines REPLACE "^WRAP\\([^,]*, ([a-z0-9_]+),.*" "-Wl,--wrap=\\1")
    list(APPEND wraps ${lines})
endforeach()
target_link_options(power-simulator INTERFACE ${wraps})

add_executable(test_power)
target_link_libraries(test_power PRIVATE power-simulator ${TAGS_MALLOC})

if(TAGS_SANITIZE MATCHES "thread")
    add_test(NAME power COMMAND test_power --images 1)
elseif(TAGS_SANITIZE)
    add_test(NAME power COMMAND test_power --images 1000)
else()
    add_test(NAME power COMMAND test_power --images 10000)
endif()

add_executable(test_ext4 test_ext4.c secrets.c)
target_link_libraries(test_ext4 PRIVATE test-support)
target_include_directories(test_ext4 PRIVATE ..)
add_test(NAME power-ext4 COMMAND test_ext4)
set_tests_properties(power power-ext4 PROPERTIES SKIP_RETURN_CODE 77)

if(NOT TAGS_SANITIZE)
    # What mutate.sh needs to link the simulator to a library of its own making.
    string(JOIN "\n" arguments "$<JOIN:$<TARGET_OBJECTS:power-simulator>,\n>" ${wraps}
           ${TAGS_XXHASH} ${OPENSSL_CRYPTO_LIBRARY} ${TAGS_MALLOC})
    file(GENERATE OUTPUT link-arguments CONTENT "${arguments}\n")
    add_test(NAME power-mutations
             COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/mutate.sh ${PROJECT_BINARY_DIR} --quick)
    set_tests_properties(power-mutations PROPERTIES SKIP_RETURN_CODE 77)
endif()

# TagFS has a simulator of its own, so that mutate.sh spends no trials or linking on it.
get_target_property(sources power-simulator SOURCES)
list(FILTER sources EXCLUDE REGEX "^graph_")
add_executable(test_power_fs ${sources} fs_workload.c)
target_compile_definitions(test_power_fs PRIVATE WORKLOAD=fs_workload)
target_include_directories(test_power_fs PRIVATE ${TAGS_XXHASH_INCLUDE})
target_link_libraries(test_power_fs PRIVATE tagfs-model ${TAGS_MALLOC})
target_link_options(test_power_fs PRIVATE $<TARGET_PROPERTY:power-simulator,INTERFACE_LINK_OPTIONS>)
set_target_properties(test_power_fs PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE OFF)
if(NOT TAGS_SANITIZE MATCHES "thread")
    set(images 10000)
    if(TAGS_SANITIZE)
        set(images 300)
    endif()
    add_test(NAME power-fs COMMAND test_power_fs --images ${images})
    set_tests_properties(power-fs PROPERTIES SKIP_RETURN_CODE 77)
endif()
