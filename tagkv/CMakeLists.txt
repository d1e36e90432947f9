add_library(tagkv
    src/catalog.c
    src/check.c
    src/cursor.c
    src/database.c
    src/destroy.c
    src/maintain.c
    src/mend.c
    src/namespace.c
    src/order/backlog.c
    src/order/check.c
    src/order/index.c
    src/order/lane.c
    src/order/mark.c
    src/order/merge.c
    src/order/sort.c
    src/order/splice.c
    src/order/view.c
    src/order/walk.c
    src/quota.c
    src/range.c
    src/read.c
    src/transaction.c
    src/write.c)
target_include_directories(tagkv PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_include_directories(tagkv PRIVATE ${TAGS_XXHASH_INCLUDE})
target_link_libraries(tagkv PUBLIC tags)

add_subdirectory(cli/formats)

add_executable(tagkv-cli
    cli/compact.c
    cli/del.c
    cli/dump.c
    cli/get.c
    cli/list.c
    cli/load.c
    cli/main.c
    cli/namespace_list.c
    cli/namespaces.c
    cli/output.c
    cli/put.c
    cli/range.c
    cli/repeats.c
    cli/settings.c
    cli/sorted.c
    cli/stats.c
    cli/store.c
    cli/workspace.c)
set_target_properties(tagkv-cli PROPERTIES OUTPUT_NAME tagkv)
target_link_libraries(tagkv-cli PRIVATE tagkv-formats ${TAGS_XXHASH} ${TAGS_STATIC_MALLOC})
include(cli/shell/shell.cmake)
