// Functions of whole lists. On the device a null list has no items.
#include "common.cuh"

// Sets `flag` if two columns' `count` offsets differ. Launch: a thread an offset.
KERNEL lists_compare_shapes(const u32* left, const u32* right, u32 count, Flag flag) {
    if (thread_index() < count && __ldg(left + thread_index()) != __ldg(right + thread_index())) flag.set();
}
