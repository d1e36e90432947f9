# Static where possible, so that other commands start no slower. tls.c loads libssl on demand.
find_library(EVENT_ARCHIVE NAMES libevent_core.a event_core REQUIRED)

file(GLOB protocol_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/protocol/*.c)
add_library(tagkv-protocol STATIC ${protocol_sources})
target_include_directories(tagkv-protocol PUBLIC ${CMAKE_CURRENT_LIST_DIR})
target_link_libraries(tagkv-protocol PUBLIC tags-cli PRIVATE OpenSSL::Crypto)

file(GLOB server_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c
     ${CMAKE_CURRENT_LIST_DIR}/verbs/*.c ${CMAKE_CURRENT_LIST_DIR}/forward/*.c)
target_sources(tagkv-cli PRIVATE ${server_sources})
set_source_files_properties(${server_sources}
                            PROPERTIES COMPILE_DEFINITIONS TAGS_RELEASE="${PROJECT_VERSION}")
target_link_libraries(tagkv-cli PRIVATE tagkv-protocol ${EVENT_ARCHIVE} ${CMAKE_DL_LIBS})
