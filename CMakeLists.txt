cmake_minimum_required(VERSION 3.20)
project(Tags VERSION 0.1.0 LANGUAGES C CXX)

option(TAGS_WERROR "Treat warnings as errors" OFF)
option(TAGS_BENCH "Build tags-bench" ON)
option(TAGS_TESTS "Build the tests and examples" ON)
set(TAGS_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(
    -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla
    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
if(TAGS_WERROR)
    add_compile_options(-Werror)
endif()

# Executables link ${TAGS_MALLOC}. The libraries leave the choice of malloc to their users.
if(TAGS_SANITIZE)
    set(TAGS_MALLOC "") # sanitizers bring their own
    add_compile_options(-fsanitize=${TAGS_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer -g -O1 -UNDEBUG)
    add_link_options(-fsanitize=${TAGS_SANITIZE})
    if(TAGS_SANITIZE MATCHES "thread")
        add_compile_definitions(TAGS_THREAD_SANITIZER)
        # GCC warns of every fence, since the sanitizer does not model them.
        add_compile_options($<$<C_COMPILER_ID:GNU>:-Wno-tsan>)
    endif()
else()
    find_library(TAGS_JEMALLOC jemalloc REQUIRED)
    set(TAGS_MALLOC ${TAGS_JEMALLOC})
    # For the commands: the shared library loads the C++ runtime, which would slow every start.
    find_library(TAGS_JEMALLOC_ARCHIVE NAMES libjemalloc_pic.a libjemalloc.a REQUIRED)
    set(TAGS_STATIC_MALLOC -Wl,--undefined=mallctl ${TAGS_JEMALLOC_ARCHIVE} m)
    include(CheckIPOSupported)
    check_ipo_supported(RESULT lto_works LANGUAGES C)
    set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE ${lto_works})
endif()

find_package(Threads REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)

add_subdirectory(libtags)
add_subdirectory(cli)
add_subdirectory(tagkv)
add_subdirectory(tagfs)
if(TAGS_BENCH)
    add_subdirectory(bench)
endif()
if(TAGS_TESTS)
    enable_testing()
    add_subdirectory(tests)
    add_subdirectory(examples)
endif()
