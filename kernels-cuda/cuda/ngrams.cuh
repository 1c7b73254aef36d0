// The n-grams of lists of text. The items lie end to end, each followed by the separator, so an
// n-gram is a range of bytes. It goes by the number of its first item.
#pragma once
#include "common.cuh"

// The list that holds an item is looked up from a table with an entry for each this many items.
constexpr u32 NGRAM_TILE = 1024;

struct ByteRange {
    u32 start, length;
};

struct ItemList {
    u32 row, first, end;

    DEVICE u32 size() const { return end - first; }
};

struct Ngrams {
    const u8* text;
    const u32* item_offsets;  // as they were with no separators
    const u32* list_offsets;
    const u32* tile_lists;  // for each tile, and one more: the last list that starts no later
    u32 rows, items, n, separator_bytes;

    DEVICE u32 start_of(u32 item) const { return __ldg(item_offsets + item) + item * separator_bytes; }
    DEVICE ByteRange at(u32 item) const { return {start_of(item), start_of(item + n) - separator_bytes - start_of(item)}; }
    DEVICE ItemList list(u32 row) const { return {row, __ldg(list_offsets + row), __ldg(list_offsets + row + 1)}; }

    DEVICE ItemList list_of(u32 item) const {
        const u32* tile = tile_lists + item / NGRAM_TILE;
        return list(last_value_at_most(list_offsets, __ldg(tile), __ldg(tile + 1), item));
    }
};
