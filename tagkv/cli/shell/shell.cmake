file(GLOB shell_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
target_sources(tagkv-cli PRIVATE ${shell_sources})
target_link_libraries(tagkv-cli PRIVATE ${UNISTRING_LIBRARY})

# libedit and what it needs, static where possible so that other commands start no slower.
find_package(PkgConfig REQUIRED)
pkg_check_modules(EDIT REQUIRED libedit)
# The C library comes first, or libbsd would supply its own getentropy.
target_link_libraries(tagkv-cli PRIVATE -Wl,-lc)
foreach(name ${EDIT_STATIC_LIBRARIES})
    find_library(${name}_ARCHIVE NAMES lib${name}.a ${name} REQUIRED)
    target_link_libraries(tagkv-cli PRIVATE ${${name}_ARCHIVE})
endforeach()
