#include "batch.h"

enum {
    BATCH_BYTES = 256 << 10
};

static bool is_plain(const request *next, bool writes)
{
    if (next->count != (writes ? 3U : 2U) || next->arguments[0].size != 3) {
        return false;
    }
    const char *name = next->arguments[0].data;
    return lower_case(name[0]) == (writes ? 's' : 'g') && lower_case(name[1]) == 'e' &&
           lower_case(name[2]) == 't' && next->arguments[1].size <= TAGKV_MAX_KEY_SIZE &&
           request_is_in_place(next);
}

bool batch_gather(batch *run, const client *peer, const request *first)
{
    request_limits limits = client_limits(peer);
    size_t offset = peer->at.offset;
    run->writes = first->count == 3;
    run->count = 0;
    for (const request *next = first; is_plain(next, run->writes); next = &run->ahead) {
        if (run->writes) {
            run->sets[run->count] =
                (tagkv_change){.key = next->arguments[1], .value = next->arguments[2]};
        } else {
            run->gets[run->count] = (tagkv_pair){.key = next->arguments[1]};
        }
        offset += next->size;
        run->ends[run->count++] = offset;
        request_progress progress = {0};
        if (run->count == BATCH_REQUESTS || offset - peer->at.offset > BATCH_BYTES ||
            request_read(&run->ahead, spool_from(&peer->input, offset), &limits, &progress) !=
                REQUEST_WHOLE) {
            break;
        }
    }
    return run->count > 1;
}

static tags_status serve_sets(batch *run, call *asked)
{
    TRY(call_write(asked, run->sets, run->count, &fresh_expiry));
    for (size_t i = 0; i < run->count; i++) {
        reply_status(asked->out, "OK");
    }
    return asked->out->status;
}

/* Large values end it early, so that the client's limits are looked at again. */
static tags_status serve_gets(batch *run, call *asked)
{
    TRY(tagkv_txn_get_some(asked->txn, run->gets, run->count, BATCH_BYTES, &run->count));
    for (size_t i = 0; i < run->count; i++) {
        reply_value(asked->out, run->gets[i].value, run->gets[i].found);
    }
    return asked->out->status;
}

tags_status batch_serve(batch *run, call *asked)
{
    size_t start = reply_begin(asked->out, asked->host->limits.reply_bytes);
    tags_status status = run->writes ? serve_sets(run, asked) : serve_gets(run, asked);
    if (status != TAGS_OK) {
        reply_retract(asked->out, start);
        return status;
    }
    asked->peer->at.offset = run->ends[run->count - 1];
    asked->host->commands += run->count;
    return TAGS_OK;
}
