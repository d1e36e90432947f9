#include "leveldb_view.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <thread>

namespace
{

using leveldb::Slice;
using leveldb::Status;
using contents = std::shared_ptr<std::string>;

class memory_writer final : public leveldb::WritableFile
{
public:
    explicit memory_writer(contents file) : bytes(std::move(file))
    {
    }
    Status Append(const Slice &data) override
    {
        bytes->append(data.data(), data.size());
        return Status::OK();
    }
    Status Close() override
    {
        return Status::OK();
    }
    Status Flush() override
    {
        return Status::OK();
    }
    Status Sync() override
    {
        return Status::OK();
    }

private:
    contents bytes;
};

// LevelDB reads a table only after it has finished writing it.
class memory_reader final : public leveldb::RandomAccessFile
{
public:
    explicit memory_reader(contents file) : bytes(std::move(file))
    {
    }
    Status Read(uint64_t offset, size_t size, Slice *result, char *) const override
    {
        size_t start = std::min<size_t>(offset, bytes->size());
        *result = Slice(bytes->data() + start, std::min(size, bytes->size() - start));
        return Status::OK();
    }

private:
    contents bytes;
};

// Not an EnvWrapper, which would pass to the real files any change that was overlooked here.
class view final : public leveldb::Env
{
public:
    // ---- Reads ----

    Status NewSequentialFile(const std::string &name, leveldb::SequentialFile **file) override
    {
        return real->NewSequentialFile(name, file);
    }
    Status NewRandomAccessFile(const std::string &name, leveldb::RandomAccessFile **file) override
    {
        std::lock_guard<std::mutex> hold(mutex);
        auto found = written.find(name);
        if (found == written.end()) {
            return real->NewRandomAccessFile(name, file);
        }
        *file = new memory_reader(found->second);
        return Status::OK();
    }
    bool FileExists(const std::string &name) override
    {
        return real->FileExists(name);
    }
    Status GetChildren(const std::string &folder, std::vector<std::string> *names) override
    {
        return real->GetChildren(folder, names);
    }
    Status GetFileSize(const std::string &name, uint64_t *size) override
    {
        return real->GetFileSize(name, size);
    }

    // ---- Changes ----

    Status NewWritableFile(const std::string &name, leveldb::WritableFile **file) override
    {
        // A compaction could fill memory. LevelDB gives up on one that fails, and reads go on.
        if (std::this_thread::get_id() != opener) {
            *file = nullptr;
            return Status::NotSupported("compaction");
        }
        std::lock_guard<std::mutex> hold(mutex);
        *file = new memory_writer(written[name] = std::make_shared<std::string>());
        return Status::OK();
    }
    Status RemoveFile(const std::string &) override
    {
        return Status::OK();
    }
    Status RenameFile(const std::string &, const std::string &) override
    {
        return Status::OK();
    }
    Status CreateDir(const std::string &) override
    {
        return Status::OK();
    }
    Status RemoveDir(const std::string &) override
    {
        return Status::OK();
    }
    Status LockFile(const std::string &, leveldb::FileLock **lock) override
    {
        *lock = nullptr;
        return Status::OK();
    }
    Status UnlockFile(leveldb::FileLock *) override
    {
        return Status::OK();
    }
    Status NewLogger(const std::string &, leveldb::Logger **) override
    {
        return Status::NotSupported("logging");
    }
    Status GetTestDirectory(std::string *) override
    {
        return Status::NotSupported("testing");
    }

    // ---- Threads and time ----

    void Schedule(void (*work)(void *), void *argument) override
    {
        real->Schedule(work, argument);
    }
    void StartThread(void (*work)(void *), void *argument) override
    {
        real->StartThread(work, argument);
    }
    uint64_t NowMicros() override
    {
        return real->NowMicros();
    }
    void SleepForMicroseconds(int microseconds) override
    {
        real->SleepForMicroseconds(microseconds);
    }

private:
    leveldb::Env *const real = leveldb::Env::Default();
    const std::thread::id opener = std::this_thread::get_id();
    std::mutex mutex;
    std::map<std::string, contents> written;
};

} // namespace

std::unique_ptr<leveldb::Env> make_leveldb_view()
{
    return std::make_unique<view>();
}
