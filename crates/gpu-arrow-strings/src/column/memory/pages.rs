//! Host memory as the allocator or the system gives it.

use std::alloc::{Layout, alloc, dealloc};
use std::ptr::NonNull;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use crate::error::{Result, no_room};
use crate::process::fork;

/// Huge pages fill a third faster and are freed eight times faster, but the last may waste 2 MiB.
pub(super) const MIN_HUGE_BYTES: usize = 8 << 20;

/// Uninitialised memory.
pub(crate) struct Pages {
    start: NonNull<u8>,
    capacity: usize,
    /// Otherwise it comes from the allocator, and may share its pages.
    is_mapped: bool,
    /// What unpins it when dropped, and the [`fork::epoch`] from before it was pinned.
    pub pin: OnceLock<(Box<dyn Send + Sync>, usize)>,
    /// The generation of the only process that has these pages, or 0 if children inherit them.
    only_in: AtomicUsize,
    #[cfg_attr(not(feature = "cuda"), allow(dead_code, reason = "only the GPU back end pins"))]
    pub is_pin_asked: AtomicBool,
}

// SAFETY: it owns what `start` points to, and writing through that is `unsafe` in turn.
unsafe impl Send for Pages {}
// SAFETY: as above.
unsafe impl Sync for Pages {}

impl Pages {
    pub(super) fn allocate(capacity: usize) -> Result<Self> {
        let layout = Self::layout(capacity).ok_or_else(|| no_room(capacity))?;
        // SAFETY: the layout's size is not zero.
        Self::at(unsafe { alloc(layout) }, capacity, false)
    }

    /// Pages of its own, which cost nothing until they are written.
    #[cfg(target_os = "linux")]
    pub(super) fn map(capacity: usize) -> Result<Self> {
        use libc::{MADV_HUGEPAGE, MAP_ANONYMOUS, MAP_FAILED, MAP_PRIVATE, PROT_READ, PROT_WRITE};
        let capacity = whole_pages(capacity);
        let (access, kind) = (PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS);
        // SAFETY: the system picks the place, so no memory in use is touched.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), capacity, access, kind, -1, 0) };
        if start == MAP_FAILED {
            return Err(no_room(capacity));
        }
        if capacity >= MIN_HUGE_BYTES {
            // SAFETY: the range is the new mapping, and the advice changes no content.
            unsafe { libc::madvise(start, capacity, MADV_HUGEPAGE) };
        }
        Self::at(start.cast(), capacity, true)
    }

    #[cfg(not(target_os = "linux"))]
    pub(super) fn map(capacity: usize) -> Result<Self> {
        Self::allocate(capacity)
    }

    fn at(start: *mut u8, capacity: usize, is_mapped: bool) -> Result<Self> {
        let start = NonNull::new(start).ok_or_else(|| no_room(capacity))?;
        Ok(Self {
            start,
            capacity,
            is_mapped,
            pin: OnceLock::new(),
            only_in: 0.into(),
            is_pin_asked: false.into(),
        })
    }

    fn layout(capacity: usize) -> Option<Layout> {
        Layout::from_size_align(capacity.max(1), arrow_buffer::alloc::ALIGNMENT).ok()
    }

    /// Parts with its first pages, enough for `bytes`, if it is a mapping and has more.
    pub(super) fn cut(&mut self, bytes: usize) -> Option<Self> {
        let bytes = whole_pages(bytes);
        if !self.is_mapped || bytes >= self.capacity {
            return None;
        }
        let (start, rest) = (self.start.as_ptr(), NonNull::new(self.pointer(bytes, 0))?);
        (self.start, self.capacity) = (rest, self.capacity - bytes);
        Self::at(start, bytes, true).ok()
    }

    /// Gives back what lies past `capacity`, where the system can.
    pub(super) fn shrink(&mut self, capacity: usize) {
        let capacity = whole_pages(capacity);
        if !self.is_mapped || capacity >= self.capacity || self.pin.get().is_some() {
            return;
        }
        #[cfg(target_os = "linux")]
        // SAFETY: the mapping is ours alone, and with no flags it does not move.
        if unsafe { libc::mremap(self.start.as_ptr().cast(), self.capacity, capacity, 0) }
            != libc::MAP_FAILED
        {
            self.capacity = capacity;
        }
    }

    /// Leaves the pages out of any forked child, where the system can, so that a pin stays good.
    #[cfg(feature = "cuda")]
    pub(crate) fn keep_from_children(&self) {
        #[cfg(target_os = "linux")]
        if self.is_mapped && self.only_in.load(SeqCst) == 0 {
            let _hold = fork::Hold::new();
            // SAFETY: the range is our own mapping, and the advice changes no content.
            if unsafe {
                libc::madvise(self.start.as_ptr().cast(), self.capacity, libc::MADV_DONTFORK)
            } == 0
            {
                self.only_in.store(fork::generation(), SeqCst);
            }
        }
    }

    /// Whether the pages were shared with a child since they were pinned. Some systems then move a
    /// page when it is written, while the card goes on using the old one.
    pub(crate) fn has_stale_pin(&self) -> bool {
        self.pin
            .get()
            .is_some_and(|(_, epoch)| *epoch != fork::epoch() && self.only_in.load(SeqCst) == 0)
    }

    pub(crate) fn capacity(&self) -> usize {
        self.capacity
    }

    /// Where these bytes start.
    pub(crate) fn pointer(&self, at: usize, bytes: usize) -> *mut u8 {
        assert!(at + bytes <= self.capacity, "the range lies in the block");
        self.start.as_ptr().wrapping_add(at)
    }
}

/// The system maps and unmaps only whole pages, which have 64 KiB on some ARM servers.
fn whole_pages(bytes: usize) -> usize {
    #[cfg(target_os = "linux")]
    // SAFETY: the call only reads a setting.
    let bytes = bytes.next_multiple_of(unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize);
    bytes
}

impl Drop for Pages {
    fn drop(&mut self) {
        drop(self.pin.take());
        // A child never had them, and may have mapped something else in their place.
        if ![0, fork::generation()].contains(self.only_in.get_mut()) {
            return;
        }
        #[cfg(target_os = "linux")]
        if self.is_mapped {
            // SAFETY: the mapping is ours, and nothing points into it now.
            unsafe { libc::munmap(self.start.as_ptr().cast(), self.capacity) };
            return;
        }
        let layout = Self::layout(self.capacity).expect("it was allocated so");
        // SAFETY: `allocate` got the memory with this layout.
        unsafe { dealloc(self.start.as_ptr(), layout) };
    }
}
