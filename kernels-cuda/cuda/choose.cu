// `case_when` among constant texts, as when each of many rules has a name.
#include "new_text.cuh"

struct Branch {
    const u32 *bits, *validity;  // of its condition; with no bits, it is always taken
    const u8* text;              // null for a null
    u64 length;
};

// Writes the text of each row's first branch that is taken, and its validity. The last branch is
// always taken. Launch: a thread a row.
KERNEL choose_text(NewText job, const Branch* branches, u32* validity) {
    bool is_null = true;
    write_rows(job, [&](u32 row, Pen& pen) {
        const Branch* branch = branches;
        while (branch->bits && !(bit_at(branch->bits, row) && is_valid(branch->validity, row))) branch++;
        is_null = !branch->text;
        if (!pen.out) pen.length = branch->length;
        for (u32 at = 0; pen.out && at < branch->length; at++) pen.put(__ldg(branch->text + at));
    });
    store_bit(validity, thread_index(), job.rows, !is_null);
}
