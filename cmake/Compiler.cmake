# The language, warnings, sanitizers and optimization of everything in this project.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(
    -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla
    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
if(TAGS_WERROR)
    add_compile_options(-Werror)
endif()

# A parent project that names no build type should not get a store that is unoptimized.
add_compile_options("$<$<CONFIG:>:-O2;-DNDEBUG>")

set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
if(TAGS_SANITIZE)
    add_compile_options(-fsanitize=${TAGS_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer -g1 -O1 -UNDEBUG)
    add_link_options(-fsanitize=${TAGS_SANITIZE})
    if(TAGS_SANITIZE MATCHES "thread")
        add_compile_definitions(TAGS_THREAD_SANITIZER)
        # GCC warns of every fence, since the sanitizer does not model them.
        add_compile_options($<$<C_COMPILER_ID:GNU>:-Wno-tsan>)
    endif()
else()
    include(CheckIPOSupported)
    check_ipo_supported(RESULT lto_works LANGUAGES C)
    set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE ${lto_works})
endif()
