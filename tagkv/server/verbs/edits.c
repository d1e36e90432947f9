/* The verbs that work on a part of a value, or on the number in it. They keep all its metadata. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "verbs/table.h"

enum {
    INTEGER_ROOM = 24,
    FLOAT_ROOM = 5 * 1024 /* for all the digits of the largest long double */
};

static tags_status get_value(call *asked, tags_bytes *value, bool *found)
{
    return call_get(asked, asked->arguments[1], value, found);
}

static tags_status put_value(call *asked, tags_bytes value)
{
    return call_write(asked, &(tagkv_change){.key = asked->arguments[1], .value = value}, 1, NULL);
}

/* ---- Numbers ---- */

static tags_status add_integer(call *asked, int64_t step)
{
    tags_bytes value;
    bool found = false;
    int64_t number = 0;
    TRY(get_value(asked, &value, &found));
    if (found && !parse_integer(value, &number)) {
        return refuse_integer(asked);
    }
    if (__builtin_add_overflow(number, step, &number)) {
        return refuse(asked, "ERR increment or decrement would overflow");
    }
    char text[INTEGER_ROOM];
    int size = snprintf(text, sizeof text, "%" PRId64, number);
    TRY(put_value(asked, (tags_bytes){text, (size_t)size}));
    return answer_integer(asked, number);
}

static tags_status run_incr(call *asked)
{
    return add_integer(asked, 1);
}

static tags_status run_decr(call *asked)
{
    return add_integer(asked, -1);
}

static tags_status run_incrby(call *asked)
{
    int64_t step = 0;
    return parse_integer(asked->arguments[2], &step) ? add_integer(asked, step)
                                                     : refuse_integer(asked);
}

static tags_status run_decrby(call *asked)
{
    int64_t step = 0;
    if (!parse_integer(asked->arguments[2], &step)) {
        return refuse_integer(asked);
    }
    return step == INT64_MIN ? refuse(asked, "ERR decrement would overflow")
                             : add_integer(asked, -step);
}

static bool parse_float(tags_bytes bytes, long double *number)
{
    char text[FLOAT_ROOM];
    if (bytes.size == 0 || bytes.size >= sizeof text) {
        return false;
    }
    *(char *)mempcpy(text, bytes.data, bytes.size) = '\0';
    char *end = NULL;
    errno = 0;
    *number = strtold(text, &end);
    bool is_out_of_range = errno == ERANGE && (isinf(*number) || *number == 0);
    return (unsigned char)text[0] > ' ' && end == text + bytes.size && !is_out_of_range &&
           !isnan(*number);
}

/* With 17 places, less the zeroes at the end, and never an exponent. */
static tags_bytes format_float(long double number, char text[FLOAT_ROOM])
{
    size_t size = (size_t)snprintf(text, FLOAT_ROOM, "%.17Lf", number);
    while (text[size - 1] == '0') {
        size--;
    }
    size -= text[size - 1] == '.';
    bool is_negative_zero = size == 2 && text[0] == '-' && text[1] == '0';
    return (tags_bytes){text + is_negative_zero, size - is_negative_zero};
}

static tags_status run_incrbyfloat(call *asked)
{
    tags_bytes value;
    bool found = false;
    long double number = 0;
    long double step = 0;
    TRY(get_value(asked, &value, &found));
    if ((found && !parse_float(value, &number)) || !parse_float(asked->arguments[2], &step)) {
        return refuse(asked, "ERR value is not a valid float");
    }
    if (!isfinite(number + step)) {
        return refuse(asked, "ERR increment would produce NaN or Infinity");
    }
    char text[FLOAT_ROOM];
    value = format_float(number + step, text);
    reply_bulk(asked->out, value);
    return put_value(asked, value);
}

/* ---- Parts ---- */

static tags_status run_strlen(call *asked)
{
    tagkv_record record;
    bool found = false;
    TRY(call_get_record(asked, asked->arguments[1], &record, &found));
    return answer_integer(asked, found ? (int64_t)record.value.size : 0);
}

static int64_t index_in(int64_t size, int64_t index)
{
    if (index >= 0) {
        return index;
    }
    return index + size > 0 ? index + size : 0;
}

static tags_status run_getrange(call *asked)
{
    int64_t first = 0;
    int64_t last = 0;
    if (!parse_integer(asked->arguments[2], &first) || !parse_integer(asked->arguments[3], &last)) {
        return refuse_integer(asked);
    }
    tags_bytes value;
    bool found = false;
    TRY(get_value(asked, &value, &found));
    int64_t size = (int64_t)value.size;
    bool is_backwards = first < 0 && first > last;
    first = index_in(size, first);
    last = index_in(size, last) < size ? index_in(size, last) : size - 1;
    reply_bulk(asked->out,
               is_backwards || first > last
                   ? (tags_bytes){"", 0}
                   : (tags_bytes){(const char *)value.data + first, (size_t)(last - first + 1)});
    return TAGS_OK;
}

/* Writes `part` over `value` at `offset`, with zeroes in any gap. */
static tags_status splice(call *asked, tags_bytes value, uint64_t offset, tags_bytes part)
{
    size_t size = offset + part.size > value.size ? offset + part.size : value.size;
    if (size > asked->host->limits.request_bytes) {
        return refuse(asked, "ERR string exceeds maximum allowed size (--max-request)");
    }
    char *edited = calloc(size + 1, 1);
    if (edited == NULL) {
        return TAGS_NO_MEMORY;
    }
    if (value.size > 0) {
        memcpy(edited, value.data, value.size);
    }
    memcpy(edited + offset, part.data, part.size);
    tags_status status = put_value(asked, (tags_bytes){edited, size});
    explicit_bzero(edited, size);
    free(edited);
    TRY(status);
    return answer_integer(asked, (int64_t)size);
}

static tags_status run_append(call *asked)
{
    tags_bytes value;
    bool found = false;
    TRY(get_value(asked, &value, &found));
    return splice(asked, value, value.size, asked->arguments[2]);
}

static tags_status run_setrange(call *asked)
{
    int64_t offset = 0;
    if (!parse_integer(asked->arguments[2], &offset)) {
        return refuse_integer(asked);
    }
    if (offset < 0) {
        return refuse(asked, "ERR offset is out of range");
    }
    tags_bytes value;
    bool found = false;
    TRY(get_value(asked, &value, &found));
    return asked->arguments[3].size == 0
               ? answer_integer(asked, (int64_t)value.size)
               : splice(asked, value, (uint64_t)offset, asked->arguments[3]);
}

const verb edit_verbs[] = {
    {"incr", run_incr, 2, VERB_WRITES, ONE_KEY, 0},
    {"decr", run_decr, 2, VERB_WRITES, ONE_KEY, 0},
    {"incrby", run_incrby, 3, VERB_WRITES, ONE_KEY, 0},
    {"decrby", run_decrby, 3, VERB_WRITES, ONE_KEY, 0},
    {"incrbyfloat", run_incrbyfloat, 3, VERB_WRITES, ONE_KEY, 0},
    {"strlen", run_strlen, 2, VERB_READS, ONE_KEY, 0},
    {"getrange", run_getrange, 4, VERB_READS, ONE_KEY, 0},
    {"substr", run_getrange, 4, VERB_READS, ONE_KEY, 0},
    {"append", run_append, 3, VERB_WRITES, ONE_KEY, 0},
    {"setrange", run_setrange, 4, VERB_WRITES, ONE_KEY, 0},
    {0},
};
