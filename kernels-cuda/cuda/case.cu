// Case conversion. A flat pass converts the text in place, and stops at the first character that
// changes width. Only then does a second kernel start again, which learns where each tile's text
// goes by decoupled look-back (scan.cuh).
//
// Launch the `convert` and `shift` kernels with a block for each TILE of the text and 80 bytes more.
// Their shared memory holds the mapping's pairs. `shift` later reuses it, and needs WARPS * MAX_GROWN bytes.
#include "case.cuh"
#include "needle.cuh"
#include "scan.cuh"

constexpr u32 TILE = WARPS * WARP_BYTES;
// No character grows to over three times its size, and one may reach past the segment.
constexpr u32 MAX_GROWN = 3 * SEGMENT + 16;

// Writes padded(column.bytes) bytes to `out`, unless it sets `flag`: some character changes width.
template <class Mapping>
DEVICE void convert_in_place(const Mapping& mapping, const TextColumn& column, u8* out, Flag flag, Undecided undecided) {
    DYNAMIC_SHARED(pairs);
    if (__syncthreads_or(threadIdx.x == 0 && flag.is_set())) return;
    u32 origin = blockIdx.x * TILE + warp_index() * WARP_BYTES, own = origin + 16 * lane_index();
    auto store = [&](u32 segment, Words bytes) {
        if (own + segment * SEGMENT < padded(column.bytes)) store_aligned(out + own + segment * SEGMENT, bytes);
    };
    // ASCII is stored at once, and only a tile that has more gets the table.
    Segments segments(column, origin);
    bool has_wide = false;
#pragma unroll
    for (u32 i = 0; i < SEGMENTS; i++) {
        if (segments.is_ascii(i)) store(i, convert_ascii(mapping, segments.loaded[i], segments.place(i)));
        else has_wide = true;
    }
    if (!__syncthreads_or(has_wide)) return;
    mapping.share_pairs(pairs);
    __syncthreads();
    Irregular irregular = segments.convert(mapping, (const u8*)pairs, [](u32, Words) {}, store);
    if (!irregular.convert(mapping, out + origin, [](int, u32, u32) {})) irregular.mend_sigmas(mapping, out + origin, undecided);
    else if (lane_index() == 0) flag.set();
}

KERNEL case_convert(Case mapping, TextColumn column, u8* out, Flag flag, Undecided undecided) {
    convert_in_place(mapping, column, out, flag, undecided);
}

KERNEL case_convert_mixed(Mixed mapping, TextColumn column, u8* out, Flag flag, Undecided undecided) {
    convert_in_place(mapping, column, out, flag, undecided);
}

// In Moves::segments: some character in it changes width.
constexpr u32 HAS_RESIZERS = 1u << 31;

// What becomes of sixteen bytes in such a segment.
struct UnitMove {
    static constexpr u32 PLACES = 1 << 14;

    u32 resizers;  // a bit where each of those characters starts
    u32 overhang;  // the bytes at its start that belong to an earlier one
    u32 place;     // of its new text, within the segment's

    DEVICE u32 packed() const { return resizers | overhang << 16 | place << 18; }
    DEVICE static UnitMove of(u32 packed) { return {packed & 0xFFFF, packed >> 16 & 3, packed >> 18}; }
};

// Where the text goes.
struct Moves {
    u32* segments;  // the start of each one's new text
    u32* units;     // a UnitMove for every sixteen bytes, but written only where HAS_RESIZERS
};

struct Shift {
    Moves moves;
    u64* tiles;  // as in Scan
    Report* report;
    u8* out;
    u32 room;  // `out` has padded(room) bytes
};

// Stages the new text of the unit at `at`, a run of kept bytes and a new form at a time, for the
// segment's at the shared address `to`.
template <class Mapping>
DEVICE void stage_unit(const Mapping& mapping, const TextColumn& column, u32 at, Words bytes, UnitMove move, u32 to) {
    to += move.place;
    for (u32 from = move.overhang, open = move.resizers | 1 << 16; from < 16; open &= open - 1) {
        u32 until = lowest_bit(open), run = low_bits(until) & ~low_bits(from);
#pragma unroll
        for (u32 i = 0; i < 16; i++) STORE_SHARED_BYTE_IF(run & 1 << i, to - from + i, bytes.w[i / 4] >> i % 4 * 8);
        if (until == 16) return;
        Resizer resizer(mapping, column.text, at + until);
        to += until - from, from = until + resizer.old_bytes;
#pragma unroll 1
        for (u32 i = 0; i < resizer.new_bytes; i++) STORE_SHARED_BYTE_IF(true, to++, __ldg(resizer.new_form + i));
    }
}

// The whole warp copies `count` bytes to `out + start`.
DEVICE void copy_out(const uint4* staged, u32 count, u8* out, u32 start) {
    u32 head = min(-start % 16, count), units = (count - head) / 16;
    // All lanes shift by the same words, so a branch saves them picking those.
    auto copy_units = [&](u32 words) {
        uint4* to = (uint4*)(out + (start + head));
#pragma unroll 2
        for (u32 unit = lane_index(); unit < units; unit += 32)
            store_aligned((u8*)(to + unit), shifted(Words::of(staged[unit]), Words::of(staged[unit + (head > 0)]), 4 * words | head % 4));
    };
    if (head < 8) head < 4 ? copy_units(0) : copy_units(1);
    else head < 12 ? copy_units(2) : copy_units(3);
    u32 at = lane_index() < 16 ? lane_index() : head + 16 * units + lane_index() - 16;
    if (at < (lane_index() < 16 ? head : count)) out[start + at] = ((const u8*)staged)[at];
}

// Writes the moves, and sets the report's total to the size of the new text. It writes that text,
// and its padding, if there is room.
template <class Mapping>
DEVICE void convert_and_shift(const Mapping& mapping, const TextColumn& column, const Shift& job, Undecided undecided) {
    DYNAMIC_SHARED(grown_by_warp);
    __shared__ uint4 converted[TILE / 16], all_moves[BLOCK];
    __shared__ u32 sizes[TILE / SEGMENT], starts[TILE / SEGMENT + 1], ticket;
    if (threadIdx.x == 0) ticket = u32(atomicAdd(job.tiles + gridDim.x, 1ull));
    mapping.share_pairs(grown_by_warp);
    all_moves[threadIdx.x] = {};
    __syncthreads();
    u32 tile = ticket, origin = tile * TILE + warp_index() * WARP_BYTES, own = origin + 16 * lane_index(), first = warp_index() * SEGMENTS;
    u8* staged = (u8*)converted + warp_index() * WARP_BYTES;
    u32* moves = (u32*)all_moves + warp_index() * WARP_BYTES / 16;
    auto store = [&](u32 segment, Words bytes) { store_aligned(staged + segment * SEGMENT + 16 * lane_index(), bytes); };
    // The zeros that follow the text count too, until the end.
    if (lane_index() < SEGMENTS) sizes[first + lane_index()] = SEGMENT;
    Irregular irregular = Segments(column, origin).convert(mapping, (const u8*)grown_by_warp, store, store);
    // Until they are summed, the moves have in place of `place` what each unit gains, which may be negative.
    bool resizes = irregular.convert(mapping, staged, [&](int place, u32 old_bytes, u32 new_bytes) {
        u32 within = place & 15, inside = min(old_bytes, 16 - within), overhang = old_bytes - inside, unit = place >> 4;
        if (place >= 0) atomicAdd(moves + unit, UnitMove{1u << within, 0, new_bytes - inside}.packed());
        if (overhang && unit + 1 < WARP_BYTES / 16) atomicAdd(moves + (unit + 1), UnitMove{0, overhang, -overhang}.packed());
    });
#pragma unroll 1
    for (u32 segment = 0; resizes && segment < SEGMENTS; segment++) {
        u32& packed = moves[32 * segment + lane_index()];
        if (!__any_sync(ALL_LANES, packed)) continue;
        UnitMove move = UnitMove::of(packed);
        u32 size = (16 + move.place) % UnitMove::PLACES, through = warp_running_sum(size);
        move.place = through - size;
        job.moves.units[(own + segment * SEGMENT) / 16] = packed = move.packed();
        if (lane_index() == 31) sizes[first + segment] = through | HAS_RESIZERS;
    }
    __syncthreads();

    if (warp_index() == 0) {
        u32 size = sizes[lane_index()] & ~HAS_RESIZERS, through = warp_running_sum(size);
        u32 before = look_back(job.tiles, tile, __shfl_sync(ALL_LANES, through, 31));
        starts[lane_index()] = add_saturating(before, through - size);
        job.moves.segments[tile * 32 + lane_index()] = starts[lane_index()] | (sizes[lane_index()] & HAS_RESIZERS);
        if (lane_index() == 31) starts[32] = add_saturating(before, through);
        if (lane_index() == 31 && tile == gridDim.x - 1)
            job.report->total = starts[32] == SATURATED ? SATURATED : starts[32] - (gridDim.x * TILE - column.bytes);
    }
    __syncthreads();

    irregular.mend_sigmas(mapping, staged, undecided);
    __syncwarp();
    uint4* grown = grown_by_warp + warp_index() * MAX_GROWN / 16;
    u32 resizing = __ballot_sync(ALL_LANES, sizes[lane_index()] & HAS_RESIZERS) >> first | 1 << SEGMENTS;
    for (u32 segment = 0; segment < SEGMENTS;) {
        u32 plain = lowest_bit(resizing >> segment), next = segment + max(plain, 1u), at = own + segment * SEGMENT;
        if (!plain) {
            __syncwarp();
            stage_unit(mapping, column, at, Words::of(converted[(first + segment) * 32 + lane_index()]), UnitMove::of(moves[32 * segment + lane_index()]), SHARED_ADDRESS(grown));
            __syncwarp();
        }
        u32 end = min(starts[first + next], padded(job.room)), start = min(starts[first + segment], end);
        copy_out(plain ? converted + (first + segment) * SEGMENT / 16 : grown, end - start, job.out, start);
        segment = next;
    }
}

KERNEL case_shift(Case mapping, TextColumn column, Shift job, Undecided undecided) { convert_and_shift(mapping, column, job, undecided); }
KERNEL case_shift_mixed(Mixed mapping, TextColumn column, Shift job, Undecided undecided) { convert_and_shift(mapping, column, job, undecided); }

// Moves each offset to where its text went. Launch: a thread for OFFSETS.
KERNEL case_offsets(Mixed mapping, TextColumn column, Moves moves, u32* offsets) {
    u32 first = blockIdx.x * BLOCK * OFFSETS + threadIdx.x, at[OFFSETS], segments[OFFSETS], units[OFFSETS];
#pragma unroll
    for (u32 i = 0; i < OFFSETS; i++) at[i] = __ldg(column.offsets + min(first + i * BLOCK, column.rows));
#pragma unroll
    for (u32 i = 0; i < OFFSETS; i++) segments[i] = __ldg(moves.segments + at[i] / SEGMENT);
#pragma unroll
    for (u32 i = 0; i < OFFSETS; i++)
        units[i] = segments[i] & HAS_RESIZERS ? __ldg(moves.units + at[i] / 16) : UnitMove{0, 0, at[i] % SEGMENT / 16 * 16}.packed();
#pragma unroll
    for (u32 i = 0; i < OFFSETS; i++) {
        // Junk under nulls can put an offset inside a character. It goes to that character's end.
        UnitMove move = UnitMove::of(units[i]);
        u32 within = at[i] % 16, moved = (segments[i] & ~HAS_RESIZERS) + move.place + within - min(move.overhang, within);
        for (u32 open = move.resizers & low_bits(within); open; open &= open - 1) {
            Resizer resizer(mapping, column.text, at[i] - within + lowest_bit(open));
            moved += resizer.new_bytes - min(resizer.old_bytes, within - lowest_bit(open));
        }
        if (first + i * BLOCK <= column.rows) offsets[first + i * BLOCK] = moved;
    }
}

// Marks the bytes that do not follow a letter or a digit, without regard to rows. `alphanumeric`
// has a bit for each character. Launch: a thread for each 32 bytes of the padded text.
KERNEL case_mark_words(TextColumn column, const u32* alphanumeric, u32* raised) {
    u32 at = thread_index() * 32, follows = 0;
    if (at >= padded(column.bytes)) return;
    auto visit = [&](u32 start) {
        u32 word = load_word(column.text, start), after = start + character_bytes(word & 0xFF) - at;
        if (after < 32 && bit_at(alphanumeric, word & 0x80 ? wide_character(word) : word & 0x7F)) follows |= 1u << after;
    };
    if (at > 0 && at <= column.bytes) visit(character_start(column.text, at - 1, 0));
    if (at < column.bytes) {
        Stretch stretch = Stretch::load(column.text, at);
        u32 plain = 0, leads = 0;
#pragma unroll
        for (int i = 7; i >= 0; i--) {
            u32 word = stretch.w[i], letters = in_range(word | 0x20202020, 'a', 26);
            plain = push_flags(plain, letters | in_range(word, '0', 10)), leads = push_flags(leads, lead_bytes(word));
        }
        follows |= plain << 1;
        for (; leads; leads &= leads - 1) visit(at + lowest_bit(leads));
    }
    raised[thread_index()] = ~follows;
}

// Marks each row's first byte as well. Launch: a thread a row.
KERNEL case_mark_rows(TextColumn column, u32* raised) {
    if (thread_index() >= column.rows) return;
    u32 at = __ldg(column.offsets + thread_index());
    atomicOr(raised + at / 32, 1u << at % 32);
}
