add_executable(example-graph graph.c)
target_link_libraries(example-graph PRIVATE tags ${TAGS_MALLOC})

add_executable(example-kv kv.c)
target_link_libraries(example-kv PRIVATE tagkv ${TAGS_MALLOC})

# Each runs on a new store, then again on the store that it left.
foreach(example example-graph example-kv)
    add_test(NAME ${example}
             COMMAND sh -c "rm -f \"$0\" && \"$@\" \"$0\" && \"$@\" \"$0\""
                     ${example}.tags ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:${example}>)
endforeach()
