#include "leveldb_scan.h"

#include <leveldb/db.h>

#include "leveldb_view.h"

extern "C" {
#include "cli/report.h"
}

namespace
{

using visitor = bool (*)(void *context, tags_bytes key, tags_bytes value);

constexpr int open_files = 100; // tables are mapped while open, and each is read once

bool refuse(const char *path, const leveldb::Status &status)
{
    std::string cause = status.ToString();
    if (cause.find("does not match existing comparator") != std::string::npos) {
        return report("%s: has a custom comparator, so only the program that made it can read it "
                      "(%s)",
                      path, cause.c_str());
    }
    if (status.IsCorruption()) {
        return report("%s: the LevelDB is damaged; repair a copy of it, or restore a backup (%s)",
                      path, cause.c_str());
    }
    return report("%s: cannot read the LevelDB (%s)", path, cause.c_str());
}

bool visit_pairs(const char *path, leveldb::DB &db, visitor visit, void *context)
{
    leveldb::ReadOptions options;
    options.verify_checksums = true;
    options.fill_cache = false;
    std::unique_ptr<leveldb::Iterator> pair(db.NewIterator(options));
    for (pair->SeekToFirst(); pair->Valid(); pair->Next()) {
        if (!visit(context, {pair->key().data(), pair->key().size()},
                   {pair->value().data(), pair->value().size()})) {
            return false;
        }
    }
    // An iterator steps over a damaged block, and only remembers it.
    return pair->status().ok() || refuse(path, pair->status());
}

bool open_and_visit(const char *path, visitor visit, void *context)
{
    std::unique_ptr<leveldb::Env> files = make_leveldb_view();
    leveldb::Options options;
    options.env = files.get();
    options.paranoid_checks = true; // or damaged records in the log would be dropped
    options.max_open_files = open_files;
    leveldb::DB *opened = nullptr;
    leveldb::Status status = leveldb::DB::Open(options, path, &opened);
    std::unique_ptr<leveldb::DB> db(opened);
    return status.ok() ? visit_pairs(path, *db, visit, context) : refuse(path, status);
}

} // namespace

bool leveldb_scan(const char *path, visitor visit, void *context)
{
    try {
        return open_and_visit(path, visit, context);
    } catch (const std::exception &error) {
        return report("%s: cannot read the LevelDB (%s)", path, error.what());
    }
}
