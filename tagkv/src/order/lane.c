#include "lane.h"

/* What a scan fetches and does not use is wasted, so the window grows with the scan. */
enum {
    FIRST_WIDTH = 8,
    WIDTH_SHARE = 4
};

tags_status lane_aim(const struct order *order, const struct page *root, tags_bytes key,
                     bool backward, size_t expected, struct lane *lane)
{
    lane->backward = backward;
    lane->ended = root->count == 0;
    lane->expected = expected;
    lane->looked_up = 0;
    lane->next = 0;
    lane->count = 0;
    if (lane->ended) {
        return TAGS_OK;
    }
    return key.data == NULL ? path_seek_end(order, root, &lane->path)
                            : path_seek(order, root, key, &lane->path);
}

tags_status lane_refill(const struct order *order, struct lane *lane)
{
    struct page *page = lane->path.pages;
    struct mark marks[MARK_WINDOW];
    size_t ahead = 0;
    TRY(path_turn(order, &lane->path, lane->backward, &ahead));
    size_t width =
        smaller(lane->looked_up < lane->expected ? lane->expected - lane->looked_up
                                                 : FIRST_WIDTH + lane->looked_up / WIDTH_SHARE,
                MARK_WINDOW);
    lane->ended = ahead == 0;
    lane->next = 0;
    lane->count = smaller(ahead, width);
    lane->looked_up += lane->count;
    for (size_t i = 0; i < lane->count; i++) {
        marks[i] = page->marks[lane->backward ? --page->at : page->at++];
    }
    return marks_follow(order, marks, lane->count, lane->window);
}
