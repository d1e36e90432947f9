#include "directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include <tags/tagkv.h>

#include "cli/escape.h"
#include "cli/report.h"
#include "leveldb_scan.h"

static bool has_file(const input *folder, const char *name)
{
    return faccessat(folder->descriptor, name, F_OK, 0) == 0;
}

static bool check_is_leveldb(const input *folder)
{
    const char *path = folder->name;
    if (has_file(folder, "data.mdb")) {
        return report("%s: is an LMDB, not a LevelDB; pipe mdb_dump into 'tagkv load STORE - "
                      "--format mdb'",
                      path);
    }
    if (!has_file(folder, "CURRENT")) {
        return report("%s: is a directory, but not a LevelDB: its file CURRENT: %s", path,
                      strerror(errno));
    }
    /* Its files look enough like LevelDB's to be misread. */
    if (has_file(folder, "IDENTITY")) {
        return report("%s: is a RocksDB, not a LevelDB; pipe 'ldb dump --hex' into 'tagkv load "
                      "STORE - --format ldb'",
                      path);
    }
    return true;
}

static int is_log(const struct dirent *entry)
{
    return fnmatch("[0-9]*.log", entry->d_name, 0) == 0;
}

/* Copies often leave out *.log. LevelDB would open the rest, and bring deleted keys back. */
static bool check_has_log(const char *path)
{
    struct dirent **logs = NULL;
    int count = scandir(path, &logs, is_log, NULL);
    if (count < 0) {
        return report("cannot list %s: %s", path, strerror(errno));
    }
    for (int i = 0; i < count; i++) {
        free(logs[i]);
    }
    free((void *)logs);
    return count > 0 ||
           report("%s: the LevelDB has no file NUMBER.log, which holds its latest puts and "
                  "deletes; restore it, or add an empty 000001.log to do without them",
                  path);
}

/* Shuts out writers while `lock` is open. LevelDB locks with fcntl, and its ports with flock. */
static bool take_lock(const char *path, int lock)
{
    struct flock whole_file = {.l_type = F_RDLCK, .l_whence = SEEK_SET};
    if (fcntl(lock, F_OFD_SETLK, &whole_file) == 0 && flock(lock, LOCK_SH | LOCK_NB) == 0) {
        return true;
    }
    if (errno == EAGAIN || errno == EACCES) {
        return report("%s: the LevelDB is in use; stop the program that has it open", path);
    }
    return report("cannot lock %s/LOCK: %s", path, strerror(errno));
}

static bool take_pair(void *context, tags_bytes key, tags_bytes value)
{
    const importer *from = context;
    if (key.size > TAGKV_MAX_KEY_SIZE || value.size > TAGKV_MAX_VALUE_SIZE) {
        return report("%s: the key '%s' has %zu bytes and its value %zu; the limits are %d and "
                      "1 GiB",
                      from->in.name, excerpt_of(key).text, key.size, value.size,
                      TAGKV_MAX_KEY_SIZE);
    }
    return from->sink.put(from->sink.context, key, value);
}

bool directory_read(importer *from)
{
    const char *path = from->in.name;
    if (!check_is_leveldb(&from->in) || !check_has_log(path)) {
        return false;
    }
    int lock = openat(from->in.descriptor, "LOCK", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (lock < 0) { /* backups often leave it out */
        return errno == ENOENT ? leveldb_scan(path, take_pair, from)
                               : report("cannot open %s/LOCK: %s", path, strerror(errno));
    }
    bool ok = take_lock(path, lock) && leveldb_scan(path, take_pair, from);
    close(lock);
    return ok;
}
