find_library(YAJL_LIBRARY yajl REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
# Static where possible: loading a shared library would slow the start of every command.
find_library(LEVELDB_ARCHIVE NAMES libleveldb.a leveldb REQUIRED)
find_library(SNAPPY_ARCHIVE NAMES libsnappy.a snappy REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c *.cc)
add_library(tagkv-formats STATIC ${sources} ../buffer.c ../input.c)
target_include_directories(tagkv-formats PUBLIC ..)
target_compile_features(tagkv-formats PRIVATE cxx_std_14)
# LevelDB may be built without the type information that a subclass would refer to.
target_compile_options(tagkv-formats PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-fno-rtti;-fno-sanitize=vptr>")
target_link_libraries(tagkv-formats
    PUBLIC tagkv tags-cli ${YAJL_LIBRARY}
    PRIVATE ${CSV_LIBRARY} ${LEVELDB_ARCHIVE} ${SNAPPY_ARCHIVE} ${UNISTRING_LIBRARY} OpenSSL::Crypto)
if(NOT TAGS_SANITIZE)
    target_link_options(tagkv-formats INTERFACE -static-libstdc++ -static-libgcc)
endif()
