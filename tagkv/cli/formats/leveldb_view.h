// A file system for LevelDB in which the real files can only be read.
//
// Opening a LevelDB turns its log into a table, writes a new manifest and deletes the old files.
// Here the new files stay in memory and nothing is deleted. So the source is left as it was, and
// there is no copy of its data to clean up, however the process ends.
#ifndef TAGKV_CLI_FORMATS_LEVELDB_VIEW_H
#define TAGKV_CLI_FORMATS_LEVELDB_VIEW_H

#include <memory>

#include <leveldb/env.h>

// It must outlive the database that uses it.
std::unique_ptr<leveldb::Env> make_leveldb_view();

#endif
