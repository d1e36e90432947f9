# CPack runs this on the staged files, to put them as Debian has them.

file(GLOB pages ${CPACK_TEMPORARY_DIRECTORY}/*/usr/share/man/*/*)
execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)

set(zsh ${CPACK_TEMPORARY_DIRECTORY}/programs/usr/share/zsh)
if(EXISTS ${zsh})
    file(RENAME ${zsh}/site-functions ${zsh}/vendor-completions)
endif()
