/* Tkrzw's HashDBM, presized. In C++, since its C API adds a layer and a status copy to each call.
 */
#include <memory>
#include <string_view>

#include <tkrzw_dbm_hash.h>

extern "C" {
#include "engines/engine.h"
#include "harness/fail.h"
}

namespace
{

std::unique_ptr<tkrzw::HashDBM> db;
bool sync_each_put;

/* Looks at the value where Tkrzw has it, which saves the copy that Get makes. */
class Checker final : public tkrzw::DBM::RecordProcessor
{
public:
    explicit Checker(const pair *expected) : expected_(expected)
    {
    }

    std::string_view ProcessFull(std::string_view, std::string_view value) override
    {
        matches = pair_matches(expected_, value.data(), value.size());
        return NOOP;
    }

    std::string_view ProcessEmpty(std::string_view) override
    {
        matches = pair_matches(expected_, nullptr, 0);
        return NOOP;
    }

    bool matches = false;

private:
    const pair *expected_;
};

void require(const tkrzw::Status &status)
{
    if (!status.IsOK()) {
        fail("tkrzw: %s", tkrzw::ToString(status).c_str());
    }
}

void open_store(const char *path, const struct setup *setup)
{
    tkrzw::HashDBM::TuningParameters tuning;
    tuning.num_buckets = int64_t{setup->records} * 2;
    db = std::make_unique<tkrzw::HashDBM>();
    require(db->OpenAdvanced(path, true, tkrzw::File::OPEN_DEFAULT, tuning));
    sync_each_put = setup->durable;
}

void sync_store()
{
    require(db->Synchronize(true));
}

void write_batch(const pair *pairs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        std::string_view key(pair_key(&pairs[i]), pair_key_size(&pairs[i]));
        if (pairs[i].value == nullptr) {
            require(db->Remove(key));
        } else {
            require(db->Set(key, {pairs[i].value, pairs[i].value_size}));
        }
    }
}

void put(const pair *one)
{
    write_batch(one, 1);
    if (sync_each_put) {
        sync_store();
    }
}

bool check(const pair *expected)
{
    Checker checker(expected);
    require(db->Process({pair_key(expected), pair_key_size(expected)}, &checker, false));
    return checker.matches;
}

void close_store()
{
    require(db->Close());
    db.reset();
}

} // namespace

const kv_engine tkrzw_engine = {
    "tkrzw", open_store, put,     write_batch, check,
    nullptr, nullptr,    nullptr, sync_store,  close_store,
};
