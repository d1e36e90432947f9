# Tests of Tags as others get it. Each works outside the checkout, and changes nothing on the machine.

foreach(topic package libraries fetch)
    add_test(NAME install-${topic}
             COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.sh $<TARGET_FILE:tagkv-cli>)
    set_tests_properties(install-${topic} PROPERTIES
        SKIP_RETURN_CODE 77 LABELS install
        ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR};VERSION=${PROJECT_VERSION};CC=${CMAKE_C_COMPILER}")
endforeach()
# Both have CMake write lists of what it installed into the build folder.
set_tests_properties(install-package install-libraries PROPERTIES RESOURCE_LOCK install)
