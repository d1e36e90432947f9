add_executable(make_leveldb make_leveldb.c)
find_library(LEVELDB_LIBRARY leveldb REQUIRED)
target_link_libraries(make_leveldb PRIVATE ${LEVELDB_LIBRARY})

foreach(topic tables documents peers leveldb shell)
    add_test(NAME io-${topic}
             COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.sh $<TARGET_FILE:tagkv-cli>)
endforeach()
set_tests_properties(io-peers PROPERTIES SKIP_RETURN_CODE 77)
set_tests_properties(io-tables io-documents io-peers io-leveldb io-shell PROPERTIES TIMEOUT 120)
