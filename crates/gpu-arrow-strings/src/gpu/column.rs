//! Columns on the device. All string layouts become one there, with 32-bit offsets.

use arrow_schema::DataType;

use super::memory::{Address, Buffer};
use super::stream::mirror;

/// The most text in one part, so that a position with its padding stays below 2^31.
pub(super) const MAX_PART_BYTES: usize = (1 << 31) - (1 << 16);
pub(super) const MAX_PART_ROWS: usize = 1 << 28;
/// Enough zeros for any text's padding.
pub(super) const PADDING: [u8; 80] = [0; _];

/// The size of text with the zeros after it, as in `common.cuh`.
pub(super) fn padded(bytes: usize) -> usize {
    bytes.next_multiple_of(16) + 64
}

pub(crate) struct DeviceColumn {
    pub(super) data_type: DataType,
    /// None is empty.
    pub(super) parts: Vec<Part>,
}

impl DeviceColumn {
    pub(crate) fn len(&self) -> usize {
        self.parts.iter().map(|part| part.rows as usize).sum()
    }
}

/// Rows that one launch can address.
#[derive(Clone)]
pub(super) struct Part {
    pub rows: u32,
    pub validity: Option<Buffer>,
    pub values: Values,
}

#[derive(Clone)]
pub(super) enum Values {
    Bits(Buffer),
    /// Positions and counts are four bytes wide, even where they download as eight.
    Numbers {
        data: Buffer,
        width: usize,
    },
    Text {
        text: Buffer,
        offsets: Buffer,
        bytes: u32,
    },
    Lists {
        offsets: Buffer,
        items: Box<Part>,
    },
}

mirror! {
    /// A part of text as kernels see it: `TextColumn` in `common.cuh`.
    pub(super) struct TextColumn {
        pub text: Address,
        pub offsets: Address,
        pub validity: Address,
        pub rows: u32,
        pub bytes: u32,
    }
}

impl Part {
    /// A result with this part's nulls.
    pub(super) fn with_values(&self, values: Values) -> Self {
        Self { rows: self.rows, validity: self.validity.clone(), values }
    }

    pub(super) fn text(&self) -> TextColumn {
        let Values::Text { text, offsets, bytes } = &self.values else {
            unreachable!("the engine checked the column's type");
        };
        let validity = Address::of(self.validity.as_ref());
        TextColumn {
            text: text.address(),
            offsets: offsets.address(),
            validity,
            rows: self.rows,
            bytes: *bytes,
        }
    }

    pub(super) fn bits(&self) -> &Buffer {
        let Values::Bits(bits) = &self.values else {
            unreachable!("the engine checked the column's type");
        };
        bits
    }

    /// The strings in its lists, if it has lists.
    pub(super) fn items(&self) -> usize {
        match &self.values {
            Values::Lists { items, .. } => items.rows as usize,
            _ => 0,
        }
    }

    /// Of its own text or its items'.
    pub(super) fn text_bytes(&self) -> usize {
        match &self.values {
            Values::Text { bytes, .. } => *bytes as usize,
            Values::Lists { items, .. } => items.text_bytes(),
            Values::Bits(_) | Values::Numbers { .. } => 0,
        }
    }
}
