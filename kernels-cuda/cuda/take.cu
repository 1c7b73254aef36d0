// Making a column of rows that are picked from one or two others: filtering, if_else, and merging
// the CPU's answers in. Text goes on through gather.cu, which balances the copy by bytes.
#include "ranked.cuh"
#include "scan.cuh"

// In a pick: the row is one of the second column. It becomes a piece's FROM_CONSTANTS.
constexpr u32 SECOND = FROM_CONSTANTS;

// For each of `count` rows of the result, the row that it is a copy of, or NONE for a null.
struct Picks {
    const u32* list;  // if null, `choice` decides
    // The second column is taken where this bit is set; with no bits, never. With ranks, that
    // column has only those rows.
    Ranked choice;
    u32 count;
    u32 first_step, second_step;  // 0 for a constant, else 1

    DEVICE u32 at(u32 row) const {
        if (list) return __ldg(list + row);
        if (!choice.bits || !bit_at(choice.bits, row)) return row * first_step;
        return SECOND | (choice.ranks ? choice.before(row) : row * second_step);
    }
};

// Writes a bit for each pick; a null column counts as all ones. Launch: a thread a pick.
KERNEL take_bits(Picks picks, const u32* first, const u32* second, u32* out) {
    u32 pick = thread_index() < picks.count ? picks.at(thread_index()) : NONE;
    store_bit(out, thread_index(), picks.count, pick != NONE && is_valid(pick & SECOND ? second : first, pick & ~SECOND));
}

template <class Number>
DEVICE void copy_numbers(const Picks& picks, const u8* first, const u8* second, u8* out) {
    Number loaded[OFFSETS];
    u32 base = blockIdx.x * BLOCK * OFFSETS + threadIdx.x;
    auto row_of = [&](u32 i) { return min(base + i * BLOCK, picks.count - 1); };
    if (!picks.list && picks.choice.bits && !picks.choice.ranks) {
        // Both sides are read, so that no load waits for the bit. They share their sectors anyway.
#pragma unroll
        for (u32 i = 0; i < OFFSETS; i++) {
            Number of_first = __ldg((const Number*)first + row_of(i) * picks.first_step);
            Number of_second = __ldg((const Number*)second + row_of(i) * picks.second_step);
            loaded[i] = bit_at(picks.choice.bits, row_of(i)) ? of_second : of_first;
        }
    } else {
#pragma unroll
        for (u32 i = 0; i < OFFSETS; i++) {
            u32 pick = picks.at(row_of(i));
            loaded[i] = pick == NONE ? 0 : __ldg((const Number*)(pick & SECOND ? second : first) + (pick & ~SECOND));
        }
    }
#pragma unroll
    for (u32 i = 0; i < OFFSETS; i++)
        if (base + i * BLOCK < picks.count) ((Number*)out)[base + i * BLOCK] = loaded[i];
}

// Writes a number of `width` bytes for each pick. Launch: a thread for OFFSETS picks.
KERNEL take_numbers(Picks picks, const u8* first, const u8* second, u32 width, u8* out) {
    if (width == 1) copy_numbers<u8>(picks, first, second, out);
    if (width == 2) copy_numbers<u16>(picks, first, second, out);
    if (width == 4) copy_numbers<u32>(picks, first, second, out);
    if (width == 8) copy_numbers<u64>(picks, first, second, out);
}

// A piece for each pick, from the offsets of text or of lists. Launch as scan.cuh says.
KERNEL take_pieces(Scan job, u32* sources, Picks picks, const u32* first, const u32* second) {
    lay_out(job, sources, [&](u32 index, bool) -> Piece {
        u32 pick = picks.at(index), row = pick == NONE ? 0 : pick & ~SECOND, side = pick == NONE ? 0 : pick & SECOND;
        const u32* offsets = side ? second : first;
        u32 start = __ldg(offsets + row);
        return {side | start, __ldg(offsets + row + (pick != NONE)) - start};
    });
}

// Turns `lists` pieces of lists into a pick for each of their items. Launch: a thread an item.
KERNEL take_items(const u32* sources, const u32* targets, u32 lists, u32 items, u32* picks) {
    u32 item = thread_index();
    if (item >= items) return;
    u32 list = last_value_at_most(targets, 0, lists - 1, item);
    picks[item] = __ldg(sources + list) + item - __ldg(targets + list);
}
