// The matches of a whole column, in the order of their positions.
#pragma once
#include "rows.cuh"

struct Spans {
    const u32* first;   // each row's first match, and then `count`
    const u32* starts;  // less `length`: if all matches have that many bytes, `ends` serves
    const u32* ends;
    const u32* rows;      // as in Matches
    const uint2* groups;  // `group_count` ranges a match; NONE where a group took no part
    u32 count, length, group_count;

    DEVICE u32 end(u32 match) const { return __ldg(ends + match); }
    DEVICE u32 start(u32 match) const { return __ldg(starts + match) - length; }

    // Where the text before the match begins, if rows are disregarded. `match` may be `count`.
    DEVICE u32 gap_start(u32 match) const { return match ? end(match - 1) : 0; }
};
