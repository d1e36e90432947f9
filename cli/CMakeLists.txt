find_library(UNISTRING_LIBRARY unistring REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.c)
add_library(tags-cli STATIC ${sources})
target_include_directories(tags-cli PUBLIC include)
target_link_libraries(tags-cli PUBLIC tags PRIVATE ${UNISTRING_LIBRARY})
target_compile_definitions(tags-cli PRIVATE TAGS_RELEASE="${PROJECT_VERSION}")
