// How alike the two strings of each row are, and which of many names is most like a row.
#include "fuzzy.cuh"

// A column of one row stands for a constant.
struct Pairs {
    TextColumn left, right;
    const u32* validity;
    Undecided undecided;
    u32 rows;
};

template <class Metric>
DEVICE void score_rows(const Pairs& job, typename Metric::Score* scores) {
    u32 row = thread_index();
    bool is_wanted = row < job.rows && is_valid(job.validity, row);
    Characters left = Characters::of(job.left, min(row, job.left.rows - 1)), right = Characters::of(job.right, min(row, job.right.rows - 1));
    typename Metric::Score score = 0;
    if (!score_pairs<Metric>(is_wanted, left, right, score)) job.undecided.add(row);
    if (row < job.rows) scores[row] = score;
}

// Each writes a score for every row. Launch: a thread a row.
KERNEL fuzzy_levenshtein(Pairs job, u32* scores) { score_rows<Levenshtein>(job, scores); }
KERNEL fuzzy_jaro_winkler(Pairs job, double* scores) { score_rows<JaroWinkler>(job, scores); }

// The names are cut into slices, so that few rows still fill the card.
struct Candidates {
    u64* keys;     // for each slice and row, the key of the closest name
    u32* indexes;  // and the index of the first name with that key
    u32 slices;
};

struct Contest {
    TextColumn column, names;
    Undecided undecided;
    u32 slice_names;
    u32 first_row;  // of this launch
};

// A thread holds its row, and the whole warp walks one name after another. Then, for each row that
// is too long for that, the lanes hold a name each.
template <class Metric>
DEVICE void find_closest(const Contest& job, const Candidates& out) {
    using Score = typename Metric::Score;
    u32 slice = blockIdx.x % out.slices, row = job.first_row + blockIdx.x / out.slices * BLOCK + threadIdx.x;
    u32 first = slice * job.slice_names, end = min(first + job.slice_names, job.names.rows), index = first;
    bool is_open = row < job.column.rows && is_valid(job.column.validity, row);
    Characters own = Characters::of(job.column, min(row, job.column.rows - 1));
    Score best = Metric::WORST;
    if (is_open) {
        Places places(own);
        is_open = !places.is_whole;
        for (u32 name = first; name < end && !is_open; name++) {
            Score score = Metric::by_thread(places, Characters::of(job.names, name), best);
            if (Metric::key(score) < Metric::key(best)) best = score, index = name;
        }
    }
    u64 key = Metric::key(best);
    for (u32 lanes = __ballot_sync(ALL_LANES, is_open); lanes; lanes &= lanes - 1) {
        Characters long_row = own.of_lane(lowest_bit(lanes));
        u64 least = ~0ull;
        u32 winner = NONE;
        bool is_decided = true;
        for (u32 name = first + lane_index(); name - lane_index() < end; name += 32) {
            Score score = Metric::WORST;
            is_decided &= score_pairs<Metric>(name < end, long_row, Characters::of(job.names, min(name, end - 1)), score);
            if (name < end && Metric::key(score) < least) least = Metric::key(score), winner = name;
        }
        for (u32 distance = 1; distance < 32; distance *= 2) {
            u64 other = __shfl_sync(ALL_LANES, least, lane_index() ^ distance);
            u32 rival = __shfl_sync(ALL_LANES, winner, lane_index() ^ distance);
            if (other < least || (other == least && rival < winner)) least = other, winner = rival;
        }
        is_decided = !__any_sync(ALL_LANES, !is_decided);
        if (lane_index() != lowest_bit(lanes)) continue;
        key = least, index = winner;
        if (!is_decided) job.undecided.add(row);
    }
    if (row >= job.column.rows) return;
    u64 place = u64(slice) * job.column.rows + row;
    out.keys[place] = key, out.indexes[place] = index;
}

// Each writes the candidates of its rows. Launch: a block for each slice, and for each BLOCK rows.
KERNEL fuzzy_closest_by_levenshtein(Contest job, Candidates out) { find_closest<Levenshtein>(job, out); }
KERNEL fuzzy_closest_by_jaro_winkler(Contest job, Candidates out) { find_closest<JaroWinkler>(job, out); }

struct Winners {
    u32 *validity, *indexes;
    u32* distances;        // one of these two is null
    double* similarities;
    u64 max_key;
};

// Writes each row's closest name of all slices, and its score. Launch: a thread a row.
KERNEL fuzzy_winners(TextColumn column, Candidates best, Winners out) {
    u32 row = thread_index(), index = 0;
    u64 least = ~0ull;
    if (row < column.rows) {
        for (u64 place = row; place < u64(best.slices) * column.rows; place += column.rows)
            if (best.keys[place] < least) least = best.keys[place], index = best.indexes[place];
        out.indexes[row] = index;
        if (out.distances) out.distances[row] = least;
        else out.similarities[row] = __longlong_as_double(__double_as_longlong(1.0) - least);
    }
    store_bit(out.validity, row, column.rows, row < column.rows && best.slices && least <= out.max_key && is_valid(column.validity, row));
}
