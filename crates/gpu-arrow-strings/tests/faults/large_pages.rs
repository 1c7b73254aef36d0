//! A system with pages of 64 KiB. These functions take the place of the C library's in this
//! binary, and act so on a thread that asks for it.

use std::cell::Cell;
use std::ffi::{c_int, c_long, c_void};

use arrow::array::StringArray;
use gpu_arrow_strings::*;

const PAGE: usize = 64 << 10;

thread_local! {
    static HAS_LARGE_PAGES: Cell<bool> = const { Cell::new(false) };
    static UNMAPPED: Cell<usize> = const { Cell::new(0) };
    /// Such a system refuses a start within a page, and unmaps all of the last page.
    static UNMAPPED_IN_PART: Cell<usize> = const { Cell::new(0) };
}

#[unsafe(no_mangle)]
extern "C" fn sysconf(name: c_int) -> c_long {
    unsafe extern "C" {
        safe fn __sysconf(name: c_int) -> c_long;
    }
    if HAS_LARGE_PAGES.get() && name == libc::_SC_PAGESIZE {
        PAGE as c_long
    } else {
        __sysconf(name)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn munmap(start: *mut c_void, bytes: usize) -> c_int {
    if HAS_LARGE_PAGES.get() {
        // Blocks are cut end to end from a mapping, so whole lengths mean whole starts too.
        UNMAPPED.set(UNMAPPED.get() + 1);
        UNMAPPED_IN_PART.set(UNMAPPED_IN_PART.get() + usize::from(!bytes.is_multiple_of(PAGE)));
    }
    // SAFETY: the caller meant these arguments for this very call.
    unsafe { libc::syscall(libc::SYS_munmap, start, bytes) as c_int }
}

#[test]
fn dropping_a_result_leaves_the_pages_of_its_neighbours() {
    let builder = Engine::builder().backend(Backend::Cpu).cpu_threads(1);
    let engine = builder.pinned_memory_limit(0).build().unwrap();
    let rows = StringArray::from(vec!["a".repeat(1_001); 1_100]);
    let expected = StringArray::from(vec!["A".repeat(1_001); 1_100]);
    HAS_LARGE_PAGES.set(true);
    // A call that can be interrupted works in chunks, whose results are joined in mapped memory.
    // Past 64 MiB, those share mappings.
    let call = |_| interop::interruptible(|| false, || to_upper(&engine.bind(&rows)).unwrap());
    let results = Vec::from_iter((0..80).map(call));
    let kept = Vec::from_iter(results.into_iter().step_by(2));
    assert!(kept.iter().all(|result| *result == expected));
    drop((kept, engine));
    HAS_LARGE_PAGES.set(false);
    assert!(UNMAPPED.get() >= 80);
    assert_eq!(UNMAPPED_IN_PART.get(), 0);
}
