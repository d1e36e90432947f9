#include "engines/engine.h"

#include <stdio.h>

#include "harness/fail.h"
#include "harness/options.h"

const struct kv_engine *const kv_engines[] = {
    &tagkv_engine,
    &tagkv_device_engine,
    &leveldb_engine,
#ifdef HAVE_ROCKSDB
    &rocksdb_engine,
#endif
#ifdef HAVE_LMDB
    &lmdb_engine,
#endif
#ifdef HAVE_TKRZW
    &tkrzw_engine,
#endif
    NULL,
};

void engines_check_names(const char *workloads)
{
    char names[128] = "";
    for (size_t i = 0, size = 0; kv_engines[i] != NULL; i++, size = strlen(names)) {
        snprintf(names + size, sizeof names - size, "%s%s", i == 0 ? "" : ",", kv_engines[i]->name);
    }
    options_check_names(names, workloads);
    if (options.device == NULL && options.engines != NULL &&
        engine_wanted(tagkv_device_engine.name)) {
        fail("the engine tagkv-device needs --device");
    }
}

bool engine_runs(const struct kv_engine *engine)
{
    return engine_wanted(engine->name) &&
           (engine != &tagkv_device_engine || options.device != NULL);
}
