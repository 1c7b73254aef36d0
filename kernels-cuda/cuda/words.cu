// The longest of many words at each place in the text. `words_mark` tries a Bloom filter of the
// words' first bytes at every byte, `words_confirm` looks up the places that pass, and a scanner
// takes the words that count in each row. The host's
// `pattern/words/table.rs` makes and explains the tables.
#include "spans.cuh"

struct WordFilter {
    const u32* bits;
    u32 words, tiers;
    u32 lengths;  // of each tier's grams, a byte each
};

// Bit i says whether a gram of `length` bytes at byte i of `text` has its four bits in the filter.
DEVICE u32 passing_grams(const u32* filter, u32 words, u32 length, const u32 (&text)[11]) {
    // A factor that is shifted left ignores the bytes past the gram.
    u32 low = 0x9E3779B1u << 8 * (4 - min(length, 4u)), high = length > 4 ? 0x85EBCA6Bu << 8 * (8 - length) : 0;
    u32 passed = 0;
#pragma unroll
    for (int i = 31; i >= 0; i--) {
        u32 hash = __funnelshift_r(text[i / 4], text[i / 4 + 1], i % 4 * 8) * low + __funnelshift_r(text[i / 4 + 1], text[i / 4 + 2], i % 4 * 8) * high;
        // A bit in each byte of the word, which one permutation picks by four digits of the hash.
        u32 wanted = __byte_perm(0x08040201, 0x80402010, hash & 0x7777);
        if (!(wanted & ~filter[__umulhi(hash, words)])) passed |= 1u << i;
    }
    return passed;
}

// Bit i of `marks` is set if a word starts at byte i, and for a few other bytes. It reads the text
// once. Launch: any grid, with shared memory for the filter.
KERNEL words_mark(TextColumn column, WordFilter filter, u32* marks) {
    DYNAMIC_SHARED(shared);
    for (u32 at = threadIdx.x; 4 * at < filter.words; at += BLOCK) shared[at] = __ldg((const uint4*)filter.bits + at);
    __syncthreads();
    // A large filter leaves room for few warps, so each loads its next text ahead.
    Words first, second;
    uint2 beyond;
    auto load = [&](u32 index) {
        const u8* at = column.text + min(index, column.bytes / 32) * 32;
        first = load_aligned(at), second = load_aligned(at + 16), beyond = __ldg((const uint2*)(at + 32));
    };
    load(thread_index());
    for (u32 index = thread_index(); index <= column.bytes / 32; index += gridDim.x * BLOCK) {
        const u32 text[11] = {first.w[0], first.w[1], first.w[2], first.w[3], second.w[0], second.w[1], second.w[2], second.w[3], beyond.x, beyond.y, 0};
        load(index + gridDim.x * BLOCK);
        u32 passed = 0;
#pragma unroll 1
        for (u32 tier = 0; tier < filter.tiers; tier++) passed |= passing_grams((const u32*)shared, filter.words, filter.lengths >> 8 * tier & 0xFF, text);
        marks[index] = passed;
    }
}

struct WordSearch {
    const uint4* slots;    // a gram, its first entry, and their number with the tier in the top bits
    const uint4* entries;  // two for each: a word's first sixteen bytes, and an Entry
    const u8* words;
    const u32* word_characters;  // a bit for each `\w`; null unless only whole words count
    const u32* marks;
    u32 slot_shift, tiers, lengths;
};

struct Entry {
    u32 at = 0, length = 0;  // in `words`
    u32 parent = NONE;
    u32 index = 0;  // of the word; in the top byte, the length of its shortest ancestor or its own
};

struct WordScanner {
    static constexpr u32 SCANNING = 1;
    // In steps of four bytes compared. Only words that nearly match all along a row take this many.
    static constexpr u32 STEPS_PER_BYTE = 256, SPARE_STEPS = 1 << 20;

    const WordSearch& search;
    const u8* text;

    // The first entry of the longest known gram that `ahead` begins with, and their number.
    DEVICE uint2 entries_of(Words ahead, u32 room, int& steps) const {
        for (u32 tier = search.tiers; tier--;) {
            u32 length = search.lengths >> 8 * tier & 0xFF;
            if (length > room) continue;
            u64 gram = (u64(ahead.w[1]) << 32 | ahead.w[0]) & ~0ull >> 8 * (8 - length);
            for (u32 index = u32(gram * 0x9E3779B97F4A7C15ull >> 32) >> search.slot_shift;; index++, steps--) {
                uint4 slot = __ldg(search.slots + index);
                if (slot.w == 0) break;
                if (slot.x == u32(gram) && slot.y == u32(gram >> 32) && slot.w >> 30 == tier) return make_uint2(slot.z, slot.w & low_bits(30));
            }
        }
        return make_uint2(0, 0);
    }

    DEVICE Entry entry(u32 index) const {
        uint4 fields = __ldg(search.entries + 2 * index + 1);
        return {fields.x, fields.y, fields.z, fields.w};
    }

    // A word, how many bytes it has in common with the text, and whether it sorts after that.
    struct Comparison {
        Entry entry;
        u32 common = 0;
        bool is_above = false;
    };

    DEVICE Comparison compare(u32 index, Words ahead, u32 at, u32 room, int& steps) const {
        Entry word = entry(index);
        Words start = load_aligned((const u8*)(search.entries + 2 * index));
        u32 most = min(word.length, room), done = 16, own = 0, other = 0;
#pragma unroll
        for (int i = 3; i >= 0; i--)
            if (start.w[i] != ahead.w[i]) done = 4 * i, own = start.w[i], other = ahead.w[i];
        for (; own == other && done < most; steps--) {
            own = load_word(search.words, word.at + done), other = load_word(text, at + done);
            if (own == other) done += 4;
        }
        u32 shift = own == other ? 0 : lowest_bit(own ^ other) / 8 * 8, common = min(done + shift / 8, most);
        return {word, common, common < most && (own >> shift & 0xFF) > (other >> shift & 0xFF)};
    }

    // An entry that has every word at `at` among its ancestors, or is it: the last whose first `room`
    // bytes do not sort after the text's. Its length is 0 if there is none.
    DEVICE Comparison closest(u32 at, u32 room, int& steps) const {
        Words ahead = load_unaligned(text, at);
        uint2 range = entries_of(ahead, room, steps);
        Comparison best;
        // If all sort after the text, any will do.
        for (u32 low = range.x, end = range.x + range.y; low < end; steps--) {
            u32 middle = (low + end) / 2;
            Comparison tried = compare(middle, ahead, at, room, steps);
            if (!tried.is_above || low == range.x) best = tried;
            if (tried.is_above) end = middle;
            else low = middle + 1;
        }
        return best;
    }

    DEVICE bool is_word_character(u32 at) const {
        u32 word = load_word(text, at);
        return bit_at(search.word_characters, word & 0x80 ? decode(word) : word & 0x7F);
    }

    // The longest word that starts at `at` and counts. Its length is 0 if there is none.
    DEVICE Entry longest(Row row, u32 at, int& steps) const {
        bool wants_whole = search.word_characters != nullptr;
        if (wants_whole && at > row.start && is_word_character(character_start(text, at - 1, row.start))) return {};
        u32 room = row.end - at;
        Comparison found = closest(at, room, steps);
        Entry word = found.entry;
        for (; word.length > found.common || (wants_whole && word.length < room && is_word_character(at + word.length)); steps--) {
            if (word.parent == NONE) return {};
            word = entry(word.parent);
        }
        return word;
    }

    DEVICE Cursor begin(Row row) const { return {row.start, SCANNING}; }
    DEVICE Cursor idle(u32 at) const { return {at, SCANNING}; }

    // It reports where words start. Its cursor is the first byte at which the next may.
    template <class Sink>
    DEVICE Cursor run(Row row, Cursor cursor, u32 until, Sink& sink) const {
        u32 at = cursor.at, taken = at;
        int steps = STEPS_PER_BYTE * (until - min(at, until)) + SPARE_STEPS;
        while (!sink.is_full()) {
            // Each lane finds its next mark before any looks one up.
            u32 bits = 0;
            while (at < until && !(bits = __ldg(search.marks + at / 32) >> at % 32 & low_bits(until - at))) at = (at | 31) + 1;
            if (!bits) return until == row.end ? Cursor{0, DONE} : Cursor{max(taken, until), SCANNING};
            if (steps < 0) return {0, GAVE_UP};
            at += lowest_bit(bits);
            u32 length = longest(row, at, steps).length;
            if (length) sink.add(1, at), taken = at + length;
            at += max(length, 1u);
        }
        return {0, DONE};
    }
};

// Marks are mostly few, so it takes this many words a lane to give each lane one.
constexpr u32 CONFIRMED_WORDS = 4;

// Clears the marks at which no word starts, judging by up to 32 bytes and with no regard to rows.
// Unlike the scanner it keeps every lane busy. Launch: a thread for CONFIRMED_WORDS of the marks.
KERNEL words_confirm(WordSearch search, TextColumn column, u32* marks) {
    u32 own = thread_index() * CONFIRMED_WORDS, first = (thread_index() - lane_index()) * CONFIRMED_WORDS * 32;
    auto passed = WarpBits<CONFIRMED_WORDS>::of([&](u32 i) {
        return own + i <= column.bytes / 32 ? marks[own + i] & low_bits(column.bytes - 32 * (own + i)) : 0;
    });
#pragma unroll
    for (u32 i = 0; i < CONFIRMED_WORDS; i++)
        if (passed.bits[i]) marks[own + i] = 0;
    __syncwarp();
    for (u32 rank = lane_index(); rank - lane_index() < passed.total; rank += 32) {
        u32 at = first + passed.select(rank), room = min(column.bytes - at, 32u);
        int steps = 0;
        if (rank >= passed.total) continue;
        auto found = WordScanner{search, column.text}.closest(at, room, steps);
        if (found.entry.length && min(found.entry.index >> 24, room) <= found.common) atomicOr(marks + at / 32, 1u << at % 32);
    }
}

// These four write MatchCounts and Matches. Launch them as rows.cuh says.
KERNEL words_count_rows(WordSearch search, TextColumn column, MatchCounts totals, LongRows long_rows) {
    // A search that stops at the first word takes too little time to repay sorting the rows.
    if (totals.bits) count_rows(WordScanner{search, column.text}, column, totals, long_rows);
    else count_sorted_rows(WordScanner{search, column.text}, column, totals, long_rows);
}

KERNEL words_count_chunks(WordSearch search, TextColumn column, MatchCounts totals, LongRows long_rows, Chunks chunks, Round round) {
    count_chunks(WordScanner{search, column.text}, column, totals, long_rows, chunks, round);
}

KERNEL words_store_rows(WordSearch search, TextColumn column, Matches matches, LongRows long_rows) {
    store_rows(WordScanner{search, column.text}, column, matches, long_rows);
}

KERNEL words_store_chunks(WordSearch search, TextColumn column, Matches matches, LongRows long_rows, Chunks chunks) {
    store_chunks(WordScanner{search, column.text}, column, matches, long_rows, chunks);
}

// Reads the starts in `spans`, and writes each match's end and groups. A group is the word's range
// in `ranges`, or the whole match if that is null. Launch: a thread a match.
KERNEL words_spans(WordSearch search, TextColumn column, Spans spans, const uint2* ranges, u32* ends, uint2* groups) {
    u32 match = thread_index();
    if (match >= spans.count) return;
    u32 owner = __ldg(spans.rows + match), start = spans.start(match);
    int steps = 0;
    Entry entry = owner & ROW_END ? Entry{} : WordScanner{search, column.text}.longest(Row::of(column, owner), start, steps);
    ends[match] = start + entry.length;
    for (u32 group = 0; group < spans.group_count; group++)
        groups[u64(match) * spans.group_count + group] = ranges ? __ldg(ranges + (entry.index & low_bits(24))) : make_uint2(start, start + entry.length);
}

// Writes a bit for each row: whether it is one of the words, which have up to `longest` bytes.
// Launch: a thread a row.
KERNEL words_is_in(WordSearch search, TextColumn column, u32 longest, u32 has_empty, u32* bits) {
    Row row = Row::of(column, min(thread_index(), column.rows - 1));
    u32 length = row.end - row.start;
    int steps = 0;
    bool is_in = length == 0 ? has_empty : length <= longest && WordScanner{search, column.text}.longest(row, row.start, steps).length == length;
    store_bit(bits, thread_index(), column.rows, is_in);
}
