add_library(power-simulator OBJECT
            cache.c calls.c coroutine.c cuts.c disk.c driver.c ledger.c main.c names.c secrets.c
            tally.c threads.c trial.c graph_edits.c graph_model.c graph_workload.c)
target_include_directories(power-simulator PRIVATE ${TAGS_XXHASH_INCLUDE})
target_link_libraries(power-simulator PUBLIC tags)

foreach(source calls.c names.c threads.c)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(STRINGS ${source} lines REGEX "^WRAP\\(")
    list(TRANSFORM lines REPLACE "^WRAP\\([^,]*, ([A-Za-z0-9_]+),.*" "-Wl,--wrap=\\1")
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
label_threaded(power)

add_executable(test_ext4 test_ext4.c secrets.c)
target_link_libraries(test_ext4 PRIVATE test-support)
target_include_directories(test_ext4 PRIVATE ..)
add_test(NAME power-ext4 COMMAND test_ext4)
set_tests_properties(power power-ext4 PROPERTIES SKIP_RETURN_CODE 77)

# What mutate.sh needs to link a simulator to a library of its own making.
function(write_link_arguments workload target)
    string(JOIN "\n" arguments "$<JOIN:$<TARGET_OBJECTS:${target}>,\n>" ${wraps}
           ${TAGS_PLAIN_LIBRARY_FILES} ${OPENSSL_CRYPTO_LIBRARY} ${TAGS_MALLOC})
    file(GENERATE OUTPUT link-${workload} CONTENT "${arguments}\n")
endfunction()

if(NOT TAGS_SANITIZE)
    write_link_arguments(graph power-simulator)
    write_link_arguments(keys test_power_keys)
    write_link_arguments(privacy test_power_privacy)
    add_test(NAME power-mutations
             COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/mutate.sh ${PROJECT_BINARY_DIR} --quick)
    set_tests_properties(power-mutations PROPERTIES SKIP_RETURN_CODE 77)
endif()

# TagFS and tagkv have simulators of their own, so that mutate.sh spends no trials or linking on them.
get_target_property(sources power-simulator SOURCES)
list(FILTER sources EXCLUDE REGEX "^graph_")
function(add_simulator name library images sanitized_images)
    set(target test_power_${name})
    add_executable(${target} ${sources} ${name}_workload.c ${ARGN})
    target_compile_definitions(${target} PRIVATE WORKLOAD=${name}_workload)
    target_include_directories(${target} PRIVATE ${TAGS_XXHASH_INCLUDE})
    target_link_libraries(${target} PRIVATE ${library} ${TAGS_MALLOC})
    target_link_options(${target} PRIVATE ${wraps})
    if(TAGS_SANITIZE)
        set(images ${sanitized_images})
    endif()
    if(NOT TAGS_SANITIZE MATCHES "thread")
        add_test(NAME power-${name} COMMAND ${target} --images ${images})
        set_tests_properties(power-${name} PROPERTIES SKIP_RETURN_CODE 77)
    endif()
endfunction()

add_simulator(keys "tags;OpenSSL::Crypto" 2000 300 keys_survey.c graph_edits.c graph_model.c)
target_include_directories(test_power_keys PRIVATE ${PROJECT_SOURCE_DIR}/libtags/src)
add_simulator(fs tagfs-model 10000 300)
add_simulator(tenants tagkv 3000 300 owner.c tenants_model.c)
add_simulator(order tagkv 3000 300 owner.c)
add_simulator(privacy tagkv 1500 200 owner.c privacy_model.c)
foreach(name tenants order privacy) # they read a handle's struct, and call nothing that is hidden
    target_include_directories(test_power_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tagkv/src)
endforeach()
