# A library's sources are compiled once, and optimized together into a single object of machine
# code. Its static and shared forms both hold that object, so whatever links them gets the
# optimization without paying for it again, and with any compiler.

# Until 1.0, each minor version may change the ABI.
set(TAGS_ABI_VERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# Makes NAME-objects of the sources, and from it the static library ARCHIVE, of one object.
function(tags_add_merged_library name archive)
    add_library(${name}-objects OBJECT ${ARGN})
    if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
        set(merge ${CMAKE_C_COMPILER} -r -nostdlib -flto=auto -flinker-output=nolto-rel)
    else()
        set(merge ${CMAKE_LINKER} -r)
        string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
        set_target_properties(${name}-objects PROPERTIES INTERPROCEDURAL_OPTIMIZATION_${type} OFF)
    endif()
    add_custom_command(
        OUTPUT ${archive}.o
        COMMAND ${merge} -o ${archive}.o $<TARGET_OBJECTS:${name}-objects>
        DEPENDS ${name}-objects $<TARGET_OBJECTS:${name}-objects>
        COMMAND_EXPAND_LISTS VERBATIM)
    add_library(${archive} STATIC ${archive}.o)
    set_target_properties(${archive} PROPERTIES LINKER_LANGUAGE C)
endfunction()

# Makes a library whose public headers are in ./include:
#   NAME-objects   compiles the sources
#   NAME           is static, with only the public names global, so that none clashes with a user's
#   NAME-shared    is shared
#   NAME-internal  is static with every name global, for tests that reach inside
function(tags_add_public_library name)
    tags_add_merged_library(${name} ${name}-internal ${ARGN})
    target_include_directories(${name}-objects PRIVATE include)
    target_compile_options(${name}-objects PRIVATE -fno-semantic-interposition)
    set_target_properties(${name}-objects PROPERTIES
                          C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
    target_include_directories(${name}-internal PUBLIC include src)

    add_custom_command(
        OUTPUT ${name}.o
        COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${name}-internal.o ${name}.o
        DEPENDS ${name}-internal
        VERBATIM)
    add_library(${name} STATIC ${name}.o)
    add_library(${name}-shared SHARED ${name}.o)
    add_dependencies(${name}-shared ${name}) # or Make would have both write the object at once
    set_target_properties(${name}-shared PROPERTIES
                          OUTPUT_NAME ${name} VERSION ${PROJECT_VERSION} SOVERSION ${TAGS_ABI_VERSION})
    if(NOT TAGS_SANITIZE)
        target_link_options(${name}-shared PRIVATE LINKER:--no-undefined)
    endif()
    if(NOT TAGS_INSTALL)
        set_target_properties(${name}-shared PROPERTIES EXCLUDE_FROM_ALL ON)
    endif()

    foreach(target ${name} ${name}-shared)
        set_target_properties(${target} PROPERTIES LINKER_LANGUAGE C)
        target_include_directories(${target} PUBLIC
                                   $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
        add_library(Tags::${target} ALIAS ${target})
    endforeach()
endfunction()
