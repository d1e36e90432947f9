# Installs the libraries. Every path is relative, so the prefix can be chosen late, or moved.

add_dependencies(tags-installed tags tags-shared tagkv tagkv-shared)
install(TARGETS tags tags-shared tagkv tagkv-shared EXPORT Tags
        LIBRARY COMPONENT library NAMELINK_COMPONENT development
        ARCHIVE COMPONENT development
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
# A program's own run path does not apply to what its libraries need.
set_target_properties(tagkv-shared PROPERTIES INSTALL_RPATH $ORIGIN)
install(DIRECTORY ../libtags/include/ ../tagkv/include/ TYPE INCLUDE COMPONENT development)

# For find_package(Tags).
include(CMakePackageConfigHelpers)
set(folder ${CMAKE_INSTALL_LIBDIR}/cmake/Tags)
write_basic_package_version_file(TagsConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT Tags NAMESPACE Tags:: FILE TagsTargets.cmake DESTINATION ${folder}
        COMPONENT development)
install(FILES TagsConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/TagsConfigVersion.cmake
        DESTINATION ${folder} COMPONENT development)

# For pkg-config.
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN TAGS_PLAIN_LIBRARIES " -l" plain_libraries)

foreach(name tags tagkv)
    configure_file(${name}.pc.in ${name}.pc @ONLY)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc
            DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)
    install(FILES man/lib${name}.3 DESTINATION ${CMAKE_INSTALL_MANDIR}/man3 COMPONENT development)
endforeach()

install(FILES ../LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/libtags${TAGS_ABI_VERSION}
        RENAME copyright COMPONENT library)
set(folder ${CMAKE_INSTALL_DATADIR}/doc/libtags-dev)
install(FILES ../LICENSE DESTINATION ${folder} RENAME copyright COMPONENT development)
install(DIRECTORY ../examples DESTINATION ${folder} COMPONENT development
        FILES_MATCHING PATTERN *.c)
