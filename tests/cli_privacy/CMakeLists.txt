foreach(topic records subjects transfer oversight copies)
    add_test(NAME cli-${topic}
             COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.sh $<TARGET_FILE:tagkv-cli>)
    set_tests_properties(cli-${topic} PROPERTIES TIMEOUT 120)
    if(IS_DIRECTORY /dev/shm) # they sync often, and test no disk
        set_tests_properties(cli-${topic} PROPERTIES ENVIRONMENT TMPDIR=/dev/shm)
    endif()
endforeach()
