// Checking a column that another library made, or packing views, once the buffers are copied as they were.
#include "scan.cuh"

// What a Report's `total` says of offsets that will not do.
enum Flaw { DISORDER = 1, INSIDE_CHARACTER };

struct ForeignOffsets {
    const u8* values;  // rows + 1 of them
    long long first;
    u32 is_wide, rows, span;

    DEVICE long long at(u32 index) const {
        return is_wide ? ((const long long*)values)[index] : ((const int*)values)[index];
    }
};

// Writes the offsets less their first, and reports a flaw. `text` is null for lists, and then the
// report's flag says whether a row that is null in `validity` has items. Launch: a thread an offset.
KERNEL import_offsets(ForeignOffsets offsets, const u8* text, const u32* validity, u32* out, Report* report) {
    u32 row = thread_index();
    if (row > offsets.rows) return;
    long long start = offsets.at(row), end = offsets.at(min(row + 1, offsets.rows));
    u64 place = u64(start) - u64(offsets.first);
    out[row] = u32(place);
    if (end < start || place > offsets.span) report->total = DISORDER;
    else if (text && (text[place] & 0xC0) == 0x80) report->total = INSIDE_CHARACTER;
    else if (!text && end > start && !is_valid(validity, row)) report->flag = 1;
}

DEVICE u32 bytes_equal(u32 word, u32 byte) { return zero_bytes(word ^ byte * 0x01010101); }

// The high bit of each byte of `word` that cannot follow the bytes before it, by table 3-7 of the
// Unicode standard.
DEVICE u32 ill_formed(u32 before, u32 word) {
    u32 back1 = __funnelshift_l(before, word, 8), back2 = __funnelshift_l(before, word, 16);
    u32 must_continue = lead_bytes(back1) | (lead_bytes(back2) & back2 << 2) | long_lead_bytes(__funnelshift_l(before, word, 24));
    u32 never_used = bytes_equal(word & 0xFEFEFEFE, 0xC0) | (((word & ~HIGH_BITS) + 0x0B0B0B0B) & word);
    u32 from_a0 = word << 2, from_90 = from_a0 | word << 3;
    u32 out_of_range = (bytes_equal(back1, 0xE0) & ~from_a0) | (bytes_equal(back1, 0xED) & from_a0) |
                       (bytes_equal(back1, 0xF0) & ~from_90) | (bytes_equal(back1, 0xF4) & from_90);
    return ((must_continue ^ continuation_bytes(word)) | never_used | out_of_range) & HIGH_BITS;
}

// Sets `flag` unless the text is UTF-8. The first byte of padding shows a character that is cut
// short. Launch: a thread for each sixteen bytes, that one included.
KERNEL import_check_text(const u8* text, u32 bytes, Flag flag) {
    u32 at = thread_index() * 16;
    if (at > bytes) return;
    Words words = load_aligned(text + at);
    u32 before = at ? __ldg((const u32*)(text + at) - 1) : 0, flaws = 0;
    if (words.is_ascii() && !(before & HIGH_BITS)) return;
#pragma unroll
    for (int i = 0; i < 4; i++) flaws |= ill_formed(i ? words.w[i - 1] : before, words.w[i]);
    if (flaws) flag.set();
}

// Entries of sixteen bytes: a view for each row; then for each slice of the column, its first row, its
// first data buffer, the entry of that buffer after the views, and the number of its buffers; then for
// each buffer, the offset and the size of what was sent of it, and where that lies, counted from `views`.
struct SentViews {
    const uint4* views;
    u32 slices;
};

// Where each row's text lies. A row whose text was not sent gets a length that saturates the sum.
// Launch: a thread a row.
KERNEL import_view_ranges(Ranges out, SentViews sent, const u32* validity) {
    u32 row = thread_index();
    if (row >= out.count) return;
    uint4 view = __ldg(sent.views + row);
    Piece piece = {16 * row + 4, is_valid(validity, row) ? view.x : 0};
    if (piece.length > 12) {
        const uint4* tables = sent.views + out.count;
        uint4 slice = __ldg(tables + last_at_most(0, sent.slices - 1, row, [=](u32 index) { return __ldg(tables + index).x; }));
        u32 buffer = view.z - slice.y;
        uint4 stretch = buffer < slice.w ? __ldg(tables + slice.z + buffer) : uint4{};
        bool is_sent = view.w >= stretch.x && u64(view.w - stretch.x) + piece.length <= stretch.y;
        piece = is_sent ? Piece{stretch.z + view.w - stretch.x, piece.length} : Piece{0, SATURATED};
    }
    out.set(row, piece);
}
