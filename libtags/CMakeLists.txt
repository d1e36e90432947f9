find_path(TAGS_XXHASH_INCLUDE xxhash.h REQUIRED)
find_library(TAGS_XXHASH xxhash REQUIRED)
include(CheckLibraryExists)
check_library_exists(${TAGS_XXHASH} XXH3_64bits_withSeed_dispatch "" TAGS_XXHASH_DISPATCH)

file(GLOB sources CONFIGURE_DEPENDS src/*/*.c)
add_library(tags-objects OBJECT ${sources})
target_include_directories(tags-objects PRIVATE include src ${TAGS_XXHASH_INCLUDE})
target_link_libraries(tags-objects PRIVATE Threads::Threads OpenSSL::Crypto)
set_target_properties(tags-objects PROPERTIES C_VISIBILITY_PRESET hidden)

# The same mapped bytes are read as different structs over their life.
target_compile_options(tags-objects PRIVATE -fno-strict-aliasing)

if(TAGS_XXHASH_DISPATCH)
    target_compile_definitions(tags-objects PRIVATE TAGS_XXHASH_DISPATCH)
endif()

if(TAGS_SANITIZE)
    # Small enough that the tests spill to the scratch file and evict frames.
    target_compile_definitions(tags-objects PRIVATE "SCRATCH_BUDGET=(256 * KIB)")
endif()

if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
    set(merge_options -flto -flinker-output=nolto-rel)
else()
    set_target_properties(tags-objects PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE OFF)
endif()

# The archive holds one object in which only the public names are global, so that no internal
# name can clash with one of a program's own.
add_custom_command(
    OUTPUT tags.o
    COMMAND ${CMAKE_C_COMPILER} -r -nostdlib ${merge_options} -o tags.o
            $<TARGET_OBJECTS:tags-objects>
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden tags.o
    DEPENDS tags-objects $<TARGET_OBJECTS:tags-objects>
    COMMAND_EXPAND_LISTS VERBATIM)
add_library(tags STATIC tags.o)
set_target_properties(tags PROPERTIES LINKER_LANGUAGE C)
target_include_directories(tags PUBLIC include)
target_link_libraries(tags PUBLIC Threads::Threads PRIVATE OpenSSL::Crypto ${TAGS_XXHASH})
