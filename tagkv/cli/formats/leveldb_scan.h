/* Reads every pair of a LevelDB through its own library, verifying checksums and writing nothing.
 */
#ifndef TAGKV_CLI_FORMATS_LEVELDB_SCAN_H
#define TAGKV_CLI_FORMATS_LEVELDB_SCAN_H

#include <tags/tags.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Stops if `visit` returns false. Reports any other failure. */
bool leveldb_scan(const char *path, bool (*visit)(void *context, tags_bytes key, tags_bytes value),
                  void *context);

#ifdef __cplusplus
}
#endif

#endif
