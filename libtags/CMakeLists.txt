find_path(TAGS_XXHASH_INCLUDE xxhash.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*/*.c)
add_library(tags STATIC ${sources})
target_include_directories(tags PUBLIC include PRIVATE src ${TAGS_XXHASH_INCLUDE})
target_link_libraries(tags PUBLIC Threads::Threads PRIVATE OpenSSL::Crypto)
set_target_properties(tags PROPERTIES C_VISIBILITY_PRESET hidden)

# The same mapped bytes are read as different structs over their life.
target_compile_options(tags PRIVATE -fno-strict-aliasing)
