# A stranger's project. It fetches Tags from TAGS_URL if that is set, or else finds it installed.
cmake_minimum_required(VERSION 3.21)
project(Consumer LANGUAGES C)

if(TAGS_URL)
    include(FetchContent)
    FetchContent_Declare(Tags GIT_REPOSITORY ${TAGS_URL} GIT_TAG main)
    FetchContent_MakeAvailable(Tags)
else()
    find_package(Tags ${TAGS_WANTED} REQUIRED)
endif()

add_executable(static consumer.c)
target_link_libraries(static PRIVATE Tags::tagkv)

add_executable(shared consumer.c)
target_link_libraries(shared PRIVATE Tags::tagkv-shared)
