# Installs tagkv and tagfs, with their manual, completions, mount helper and systemd unit.

add_dependencies(tags-installed tagkv-cli tagfs)
install(TARGETS tagkv-cli tagfs COMPONENT programs)

file(RELATIVE_PATH sbin_to_bin ${CMAKE_INSTALL_FULL_SBINDIR} ${CMAKE_INSTALL_FULL_BINDIR})
configure_file(mount.tagfs.in mount.tagfs @ONLY)
install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/mount.tagfs TYPE SBIN COMPONENT programs)
install(FILES man/mount.tagfs.8 DESTINATION ${CMAKE_INSTALL_MANDIR}/man8 COMPONENT programs)

# systemd looks in lib, whatever the architecture.
file(GLOB units CONFIGURE_DEPENDS systemd/*.service systemd/*.socket)
install(FILES ${units} DESTINATION lib/systemd/system COMPONENT programs)

set(folder ${CMAKE_INSTALL_DATADIR}/doc/tags)
install(FILES ../README.md ../CHANGELOG.md DESTINATION ${folder} COMPONENT programs)
install(FILES ../LICENSE DESTINATION ${folder} RENAME copyright COMPONENT programs)
install(DIRECTORY ../docs DESTINATION ${folder} COMPONENT programs)

# The programs hold copies of these, whose licences ask that their notices go with them.
foreach(library jemalloc leveldb snappy edit bsd md ncurses event)
    install(FILES ${CMAKE_SYSROOT}/usr/share/doc/lib${library}-dev/copyright OPTIONAL
            DESTINATION ${folder}/notices RENAME lib${library} COMPONENT programs)
endforeach()

if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    message(STATUS "Leaving out the programs' man pages and completions: the programs cannot run here")
    return()
endif()

# Has manual/WRITER.sh make the file NAME from a program's help, and installs it in FOLDER.
function(install_from_help target writer name folder)
    set(manual ${CMAKE_CURRENT_SOURCE_DIR}/manual)
    file(GLOB inputs ${manual}/*)
    add_custom_command(
        OUTPUT ${name}
        COMMAND bash ${manual}/${writer}.sh ${name} ${CMAKE_CROSSCOMPILING_EMULATOR}
                $<TARGET_FILE:${target}>
        DEPENDS ${target} ${inputs}
        VERBATIM)
    target_sources(tags-installed PRIVATE ${name})
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name} DESTINATION ${folder} COMPONENT programs)
endfunction()

set(targets tagkv-cli tagfs)
set(names tagkv tagfs)
set(share ${CMAKE_INSTALL_DATADIR})
foreach(target name IN ZIP_LISTS targets names)
    install_from_help(${target} man ${name}.1 ${CMAKE_INSTALL_MANDIR}/man1)
    install_from_help(${target} bash ${name}.bash ${share}/bash-completion/completions)
    install_from_help(${target} zsh _${name} ${share}/zsh/site-functions)
endforeach()
