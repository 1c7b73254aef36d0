// The steps on long rows' chunks that are the same for every scanner; see rows.cuh.
#include "rows.cuh"

// Lowers each long row's frontier, which starts as NONE, to its first chunk that ends the scan or
// whose successor guessed wrong. Launch: a thread a chunk.
KERNEL chunks_check(TextColumn column, LongRows long_rows, Chunks chunks) {
    u32 index = thread_index();
    if (index >= chunks.count) return;
    Cursor exit = chunks.earlier_exits[index] = chunks.exits[index];
    // A row's last chunk always ends the scan, so the next one is of the same row.
    if (!exit.is_final() && !(exit != chunks.entries[index + 1])) return;
    u32* frontier = chunks.frontier + Chunk(column, long_rows, chunks, index).long_row;
    if (index < *(volatile u32*)frontier) atomicMin(frontier, index);
}

// Enters each long row's total in the totals. Launch: a thread a long row.
KERNEL chunks_total(TextColumn column, MatchCounts totals, LongRows long_rows, Chunks chunks) {
    if (thread_index() >= chunks.long_rows) return;
    uint2 listed = long_rows.list[thread_index()];
    u32 row = listed.x, first = listed.y, end = first + long_rows.chunks_of(Row::of(column, row));
    u32 count = bit_at(totals.undecided.bits, row) ? 0 : min(chunks.first[end] - chunks.first[first], totals.max);
    if (!totals.bits) totals.counts[row] = count + totals.extra;
    else if (count) atomicOr(totals.bits + row / 32, 1u << row % 32);
}
