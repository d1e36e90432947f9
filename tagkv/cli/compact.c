/* `tagkv compact`. It opens a database, not a bare store, so it completes any destruction too. */
#include "cli/report.h"
#include "commands.h"
#include "store.h"

exit_code command_compact(const invocation *call)
{
    tagkv *db = store_open(call, STORE_WRITE);
    return db != NULL && store_close(db, succeeded(tagkv_compact(db))) ? EXIT_OK : EXIT_ERROR;
}
