add_library(sync-gate MODULE sync_gate.c)

# Debian's own, which can import python3-redis.
find_program(TAGS_PYTHON python3 PATHS /usr/bin NO_DEFAULT_PATH)

set(topics against_redis clients commands durability limits privacy shards)
if(TAGS_SANITIZE MATCHES "thread")
    set(topics commands privacy) # the others keep to the server's own thread
endif()
foreach(topic ${topics})
    add_test(NAME server-${topic}
             COMMAND ${TAGS_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py)
    set_tests_properties(server-${topic} PROPERTIES TIMEOUT 300 ENVIRONMENT
                         "TAGKV=$<TARGET_FILE:tagkv-cli>;SYNC_GATE=$<TARGET_FILE:sync-gate>")
endforeach()
label_threaded(server-commands server-privacy)
