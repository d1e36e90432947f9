file(GLOB sources CONFIGURE_DEPENDS src/*/*.c)
tags_add_public_library(tags ${sources})
target_include_directories(tags-objects PRIVATE src)

# The same mapped bytes are read as different structs over their life.
target_compile_options(tags-objects PRIVATE -fno-strict-aliasing)

if(TAGS_SANITIZE)
    # Small enough that the tests spill to the scratch file and evict frames.
    target_compile_definitions(tags-objects PRIVATE "SCRATCH_BUDGET=(256 * KIB)")
endif()

# What libtags needs besides libcrypto. Each NAME has a NAME.h and a libNAME.
set(plain_libraries xxhash)

set(needs Threads::Threads OpenSSL::Crypto)
foreach(library ${plain_libraries})
    string(TOUPPER ${library} name)
    find_path(TAGS_${name}_INCLUDE ${library}.h REQUIRED)
    find_library(TAGS_${name} ${library} REQUIRED)
    target_include_directories(tags-objects PRIVATE ${TAGS_${name}_INCLUDE})
    # An installed Tags names the library, not the place where this machine keeps it.
    list(APPEND needs $<BUILD_INTERFACE:${TAGS_${name}}> $<INSTALL_INTERFACE:${library}>)
    list(APPEND library_files ${TAGS_${name}})
endforeach()
foreach(target tags-objects tags tags-shared tags-internal)
    target_link_libraries(${target} PRIVATE ${needs})
endforeach()
set(TAGS_PLAIN_LIBRARIES ${plain_libraries} PARENT_SCOPE)
set(TAGS_PLAIN_LIBRARY_FILES ${library_files} PARENT_SCOPE)

include(CheckLibraryExists)
check_library_exists(${TAGS_XXHASH} XXH3_64bits_withSeed_dispatch "" TAGS_XXHASH_DISPATCH)
if(TAGS_XXHASH_DISPATCH)
    target_compile_definitions(tags-objects PRIVATE TAGS_XXHASH_DISPATCH)
endif()
