//! Needles, templates and tables stay on the device from one call to the next.

use foldhash::HashMap;
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::{Stream, Writer};
use crate::gpu::GpuResult;
use crate::gpu::column::{PADDING, padded};
use crate::gpu::memory::{Address, Buffer};
use crate::pattern::automaton::Blob;

/// Room for the tables of ten thousand regexes.
const MAX_KEPT_BYTES: usize = 512 << 20;
/// What an entry is taken to cost at least, which bounds their number.
const MIN_ENTRY_BYTES: usize = 16 << 10;

#[derive(Hash, PartialEq, Eq)]
enum Key {
    Content(SmallVec<[u8; 32]>),
    Blob(u64),
    Static(usize),
}

pub(super) struct Constants {
    limit: usize,
    /// The entries and their size. When full, it starts afresh.
    kept: Mutex<(HashMap<Key, Buffer>, usize)>,
}

impl Constants {
    pub(super) fn new(device_limit: usize) -> Self {
        Self { limit: MAX_KEPT_BYTES.min(device_limit / 8), kept: Mutex::default() }
    }
}

/// Each gives a copy that is padded like text, and lasts until the step ends.
impl Stream {
    pub(crate) fn constant(&mut self, bytes: &[u8]) -> GpuResult<Address> {
        Ok(self.constant_buffer(bytes)?.address())
    }

    pub(crate) fn constant_buffer(&mut self, bytes: &[u8]) -> GpuResult<Buffer> {
        self.keep(Key::Content(bytes.into()), bytes)
    }

    pub(crate) fn blob(&mut self, blob: &Blob) -> GpuResult<Address> {
        Ok(self.keep(Key::Blob(blob.id), &blob.bytes)?.address())
    }

    pub(crate) fn table(&mut self, bytes: &'static [u8]) -> GpuResult<Address> {
        Ok(self.keep(Key::Static(bytes.as_ptr().addr()), bytes)?.address())
    }

    fn keep(&mut self, key: Key, bytes: &[u8]) -> GpuResult<Buffer> {
        let known = self.device.constants.kept.lock().0.get(&key).cloned();
        let buffer = match known {
            Some(buffer) => buffer,
            None => self.add_constant(key, bytes)?,
        };
        self.hold(buffer.clone());
        Ok(buffer)
    }

    fn add_constant(&mut self, key: Key, bytes: &[u8]) -> GpuResult<Buffer> {
        let size = padded(bytes.len());
        let buffer = self.bytes(size)?;
        Writer::run(self, buffer.address(), size, |writer| {
            writer.write(bytes)?;
            writer.write(&PADDING[..size - bytes.len()])
        })?;
        // Other streams may use it as soon as it is listed.
        self.synchronize()?;
        let (entries, total) = &mut *self.device.constants.kept.lock();
        if *total + size > self.device.constants.limit {
            (*entries, *total) = Default::default();
        }
        *total += size.max(MIN_ENTRY_BYTES);
        entries.insert(key, buffer.clone());
        Ok(buffer)
    }
}
