// Checks rows of JSON as Python's `json` does, and finds the values at some paths.
//
// A thread parses a row, member by member, so that rows of one shape stay in step. It jumps over each
// string by the bits of `json_strings_mark`, which is why a long page needs no other kernel.
#include "json_escapes.cuh"
#include "ranked.cuh"
#include "scan.cuh"

// A row past one of these goes to the CPU, which is quicker than one thread.
constexpr u32 MAX_DEPTH = 64, MAX_ROW_BYTES = 16 << 20, MAX_LOADS = 1 << 15;

// The paths form a tree, whose nodes lie in the order of a walk from the root.
struct Node {
    u32 parent, end;            // `end` is the first node that is not beneath it
    u32 step, key_bytes;        // where its key starts; or an array's index, and NONE
    u32 first_slot, slots_end;  // of the paths that end here or beneath
    u32 is_wanted;              // whether one ends here, which has `first_slot`
};

struct JsonPaths {
    const Node* nodes;
    const u8* keys;
    uint2* pieces;  // for each slot and row: a Piece, whose source is NONE for null
    u32 is_strict;
};

struct JsonStrings {
    const u32* stops;
    Ranked kept;
    Flag has_escapes;  // whether some piece lies in the unescaped text, which counts as the constants
};

constexpr u64 spelling(const char* word) { return *word ? u64(*word) | spelling(word + 1) << 8 : 0; }
constexpr u64 TRUE_WORD = spelling("true"), FALSE_WORD = spelling("false"), NULL_WORD = spelling("null");
constexpr u64 NAN_WORD = spelling("NaN"), INFINITY_WORD = spelling("Infinity");

struct JsonReader {
    const u8* text;
    const u32* stops;
    u32 at, end;
    u32 held = NONE;
    int loads_left = MAX_LOADS;
    uint2 eight = {0, 0};

    // It gives 0 at the end, which is valid nowhere.
    DEVICE u32 peek() {
        if (at >= end) return 0;
        if (at / 8 != held) {
            if (--loads_left < 0) return 0;
            eight = __ldg((const uint2*)text + (held = at / 8));
        }
        return __byte_perm(eight.x, eight.y, at % 8) & 0xFF;
    }

    DEVICE u32 peek_past_space() {
        for (;; at++)
            if (u32 c = peek(); c > ' ' || (c != ' ' && c != '\n' && c != '\t' && c != '\r')) return c;
    }

    DEVICE bool pass(u32 byte) { return peek() == byte && (at++, true); }

    DEVICE bool pass_digits() {
        u32 start = at;
        while (peek() - '0' < 10) at++;
        return at > start;
    }

    // From its opening quotation mark.
    DEVICE bool pass_string() {
        u32 word = ++at / 32, bits = __ldg(stops + word) & ~low_bits(at % 32);
        for (; !bits; bits = __ldg(stops + word)) {
            if (32 * ++word >= end) return false;
            for (; word % 4 == 0 && 32 * (word + 4) < end; word += 4)
                if (uint4 four = __ldg((const uint4*)(stops + word)); four.x | four.y | four.z | four.w) break;
        }
        at = 32 * word + lowest_bit(bits);
        if (pass('"')) return true;
        if (bits == ~0u) loads_left = -1;
        return false;
    }

    // A number, or one of the words.
    DEVICE bool pass_scalar() {
        bool is_negative = pass('-');
        u32 c = peek();
        if (c - '0' >= 10) {
            u64 word = c == 'I' || is_negative ? INFINITY_WORD : c == 't' ? TRUE_WORD : c == 'f' ? FALSE_WORD : c == 'n' ? NULL_WORD : NAN_WORD;
            while (word && pass(word & 0xFF)) word >>= 8;
            return !word;
        }
        if (!pass('0')) pass_digits();
        if (pass('.') && !pass_digits()) return false;
        if ((peek() | 0x20) != 'e') return true;
        at++;
        if (!pass('+')) pass('-');
        return pass_digits();
    }
};

// Whether the text of a key, with its escapes, is the node's.
DEVICE bool is_key_of(const Node& node, const u8* keys, const u8* text, u32 at, u32 end) {
    if (end - at < node.key_bytes) return false;
    u32 done = 0;
    while (at < end) {
        Escape next = {__ldg(text + at), 1, 1, true, false};
        if (next.utf8 == '\\') next = Escape::at(text, at);
        if (next.is_half_a_pair || done + next.bytes > node.key_bytes) return false;
        if ((load_word(keys, node.step + done) ^ next.utf8) & low_bytes(next.bytes)) return false;
        at += next.length, done += next.bytes;
    }
    return done == node.key_bytes;
}

struct JsonRow {
    const Node* nodes;
    uint2* pieces;
    u32 rows;

    DEVICE uint2& piece(u32 slot) const { return pieces[u64(slot) * rows]; }

    // Of equal keys the last wins, with all that is beneath it.
    DEVICE void forget(const Node& node) const {
        for (u32 slot = node.first_slot; slot < node.slots_end; slot++) piece(slot) = make_uint2(NONE, 0);
    }

    template <class Test>
    DEVICE u32 child(u32 parent, Test test) const {
        for (u32 node = parent + 1; node < nodes[parent].end; node = nodes[node].end)
            if (test(nodes[node])) return node;
        return NONE;
    }
};

DEVICE uint2 string_between(const JsonStrings& strings, u32 start, u32 end) {
    u32 unescaped = strings.kept.before(start), bytes = strings.kept.before(end) - unescaped;
    if (bytes == end - start) return make_uint2(start, bytes);
    strings.has_escapes.set();
    return make_uint2(FROM_CONSTANTS | unescaped, bytes);
}

// Whether the row is JSON. That says nothing if the reader has no loads left.
DEVICE bool parse(JsonReader& in, const JsonRow& out, const u8* keys, const JsonStrings& strings) {
    // The innermost open container that lies on a path is `node`, at the depth `matched`. If it is an
    // array, `index` counts its items. `next` is the node of the value to come, or NONE.
    u32 depth = 0, matched = 0, node = NONE, index = 0, next = 0;
    u64 objects = 0;
    for (;;) {
        u32 c = in.peek_past_space(), start = in.at;
        bool is_opening = c == '{' || c == '[';
        if (is_opening) {
            if (depth == MAX_DEPTH) return in.loads_left = -1, false;
            in.at++, depth++, objects = 2 * objects + (c == '{');
        } else if (!(c == '"' ? in.pass_string() : in.pass_scalar())) {
            return false;
        }
        if (next != NONE) {
            const Node& found = out.nodes[next];
            out.forget(found);
            if (found.is_wanted && c != 'n')
                out.piece(found.first_slot) = c == '"' ? string_between(strings, start + 1, in.at - 1) : make_uint2(start, in.at - start);
            if (is_opening) node = next, matched = depth, index = 0;
        }

        for (;; depth--, objects /= 2, is_opening = false) {
            c = in.peek_past_space();
            if (!depth) return in.at == in.end;
            if (c != (objects & 1 ? '}' : ']')) break;
            in.at++;
            if (matched != depth) continue;
            const Node& closed = out.nodes[node];
            if (closed.is_wanted) out.piece(closed.first_slot).y = in.at - out.piece(closed.first_slot).x;
            node = closed.parent, index = closed.step, matched--;
        }
        if (!is_opening) {
            if (c != ',') return false;
            in.at++, index += matched == depth;
        }

        next = NONE;
        if (objects & 1) {
            if (in.peek_past_space() != '"') return false;
            u32 key = in.at + 1;
            if (!in.pass_string()) return false;
            u32 key_end = in.at - 1;
            if (matched == depth) next = out.child(node, [&](const Node& own) { return is_key_of(own, keys, in.text, key, key_end); });
            if (in.peek_past_space() != ':') return false;
            in.at++;
        } else if (matched == depth) {
            next = out.child(node, [&](const Node& own) { return own.key_bytes == NONE && own.step == index; });
        }
    }
}

// Writes every piece. If it is strict, a row that is not JSON is left for the CPU to refuse.
// Launch: a thread a row.
KERNEL json_parse(TextColumn column, JsonPaths paths, JsonStrings strings, Undecided undecided) {
    u32 row = thread_index();
    if (row >= column.rows) return;
    JsonRow out = {paths.nodes, paths.pieces + row, column.rows};
    if (is_valid(column.validity, row)) {
        JsonReader in = {column.text, strings.stops, __ldg(column.offsets + row), __ldg(column.offsets + row + 1)};
        if (in.end - in.at > MAX_ROW_BYTES) in.loads_left = -1;
        if (parse(in, out, paths.keys, strings) && in.loads_left >= 0) return;
        if (in.loads_left < 0 || paths.is_strict) undecided.add(row);
    }
    out.forget(paths.nodes[0]);
}

// Lays out the pieces of one slot, and writes a bit for each that is not null. Launch: as for `scan`.
KERNEL json_pieces(Scan job, u32* sources, const uint2* pieces, u32* validity) {
    lay_out(job, sources, [&](u32 row, bool exists) {
        uint2 piece = __ldg(pieces + row);
        store_item_bit(validity, row, exists, piece.x != NONE);
        return Piece{piece.x == NONE ? 0 : piece.x, piece.y};
    });
}
