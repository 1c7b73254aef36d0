// A hash or a digest of each row. A row of over MAX_HASHED_BYTES is undecided.
// Launch: a thread a row.
#include "hashes.cuh"
#include "new_text.cuh"

template <class Hash>
DEVICE void hash_rows(const TextColumn& column, u64* out, const Undecided& undecided, Hash hash) {
    u32 row = thread_index();
    if (row >= column.rows) return;
    u32 start = __ldg(column.offsets + row), length = is_valid(column.validity, row) ? __ldg(column.offsets + row + 1) - start : 0;
    if (length > MAX_HASHED_BYTES) undecided.add(row), length = 0;
    out[row] = hash(start, length);
}

EAGER_KERNEL hash_xxh64(TextColumn column, u64 seed, u64* out, Undecided undecided) {
    hash_rows(column, out, undecided, [&](u32 start, u32 length) { return xxh64<4>(column.text, start, length, seed); });
}

KERNEL hash_sha1(TextColumn column, u64* out, Undecided undecided) {
    hash_rows(column, out, undecided, [&](u32 start, u32 length) { return sha1_prefix(column.text, start, length); });
}

// The four hexadecimal digits of the two low bytes.
DEVICE u32 in_hexadecimal(u32 bytes) {
    u32 spread = __byte_perm(bytes, 0, 0x4140), digits = (spread >> 4 | spread << 8) & 0x0F0F0F0F;
    u32 letters = (digits + 0x06060606) >> 4 & 0x01010101;
    return digits + 0x30303030 + letters * ('a' - '0' - 10);
}

template <class Hash>
DEVICE void write_digests(const NewText& job, const TextColumn& column, const Undecided& undecided) {
    write_rows(job, [&](u32 row, Pen& pen) {
        if (!is_valid(column.validity, row)) return;
        u32 start = __ldg(column.offsets + row), length = __ldg(column.offsets + row + 1) - start;
        if (length > MAX_HASHED_BYTES) return pen.out ? void() : undecided.add(row);
        pen.length = 8 * Hash::WORDS;
        if (!pen.out) return;
        Hash hash = digest_of<Hash>(column.text, start, length);
        // Every row has a multiple of eight bytes, so these stores are aligned.
#pragma unroll
        for (int i = 0; i < Hash::WORDS; i++) ((uint2*)pen.out)[i] = make_uint2(in_hexadecimal(hash.state[i]), in_hexadecimal(hash.state[i] >> 16));
    });
}

KERNEL hash_md5_text(NewText job, TextColumn column, Undecided undecided) { write_digests<Md5>(job, column, undecided); }
KERNEL hash_sha1_text(NewText job, TextColumn column, Undecided undecided) { write_digests<Sha1>(job, column, undecided); }
KERNEL hash_sha256_text(NewText job, TextColumn column, Undecided undecided) { write_digests<Sha256>(job, column, undecided); }
