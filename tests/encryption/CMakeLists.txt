# Tests of encrypted stores.

add_library(encryption-fixture STATIC fixture.c)
target_include_directories(encryption-fixture PUBLIC .. ${PROJECT_SOURCE_DIR}/libtags/src)
target_link_libraries(encryption-fixture PUBLIC test-support ${TAGS_XXHASH})

foreach(topic secrecy keyring copies forgery)
    add_executable(test_encryption_${topic} test_${topic}.c)
    target_link_libraries(test_encryption_${topic} PRIVATE encryption-fixture)
    add_test(NAME encryption-${topic} COMMAND test_encryption_${topic})
    list(APPEND tests encryption-${topic})
endforeach()

add_executable(test_encryption_full test_full.c)
target_link_libraries(test_encryption_full PRIVATE encryption-fixture)
add_test(NAME encryption-full COMMAND test_encryption_full)
set_tests_properties(encryption-full PROPERTIES SKIP_RETURN_CODE 77)

add_executable(test_encryption_failures test_failures.c ../inject.c)
target_link_libraries(test_encryption_failures PRIVATE encryption-fixture)
get_target_property(wraps test_failures LINK_OPTIONS)
target_link_options(test_encryption_failures PRIVATE ${wraps})
add_test(NAME encryption-failures COMMAND test_encryption_failures)

add_test(NAME encryption-cli COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/test_cli.sh $<TARGET_FILE:tagkv-cli>)
list(APPEND tests encryption-failures encryption-cli)

# What holds for any store must hold for an encrypted one.
foreach(topic rules listing batches groups sessions threads fs_rules fs_random)
    add_test(NAME encrypted-${topic} COMMAND test_${topic})
    set_tests_properties(encrypted-${topic} PROPERTIES ENVIRONMENT TAGS_TEST_PASSPHRASE=secret)
    list(APPEND tests encrypted-${topic})
endforeach()

label_threaded(encryption-keyring encrypted-threads)

if(IS_DIRECTORY /dev/shm) # they sync often, and test no disk
    set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT TMPDIR=/dev/shm)
endif()
