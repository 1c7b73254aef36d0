//! Columns on the device. All string layouts become one there, with 32-bit offsets.

use arrow_schema::DataType;

use super::memory::{Address, Buffer};
use super::stream::mirror;

/// The most text in one part, so that a position with its padding stays below 2^31.
pub(crate) const MAX_PART_BYTES: usize = (1 << 31) - (1 << 16);
pub(crate) const MAX_PART_ROWS: usize = 1 << 28;
/// Enough zeros for any text's padding.
pub(crate) const PADDING: [u8; 80] = [0; _];

/// The size of text with the zeros after it, as in `common.cuh`.
pub(crate) fn padded(bytes: usize) -> usize {
    bytes.next_multiple_of(16) + 64
}

pub(crate) struct DeviceColumn {
    pub(crate) data_type: DataType,
    /// None is empty.
    pub(crate) parts: Vec<Part>,
}

impl DeviceColumn {
    pub(crate) fn len(&self) -> usize {
        self.parts.iter().map(|part| part.rows as usize).sum()
    }
}

/// Rows that one launch can address.
#[derive(Clone)]
pub(crate) struct Part {
    pub(crate) rows: u32,
    pub(crate) validity: Option<Buffer>,
    pub(crate) values: Values,
}

#[derive(Clone)]
pub(crate) enum Values {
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
    /// A null row has no items.
    Lists {
        offsets: Buffer,
        items: Box<Part>,
    },
    /// Of a struct. Each is null where that is.
    Fields(Vec<Part>),
}

mirror! {
    /// A part of text as kernels see it: `TextColumn` in `common.cuh`.
    pub(crate) struct TextColumn {
        pub text: Address,
        pub offsets: Address,
        pub validity: Address,
        pub rows: u32,
        pub bytes: u32,
    }
}

impl Part {
    pub(crate) fn rows(&self) -> usize {
        self.rows as usize
    }

    /// A result with this part's nulls.
    pub(crate) fn with_values(&self, values: Values) -> Self {
        Self { rows: self.rows, validity: self.validity.clone(), values }
    }

    /// As `with_values`, for a position or a count in each row.
    pub(crate) fn with_counts(&self, data: Buffer) -> Self {
        self.with_values(Values::Numbers { data, width: 4 })
    }

    pub(crate) fn text(&self) -> TextColumn {
        let Values::Text { text, offsets, bytes } = &self.values else {
            unreachable!("the operand's type was checked");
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

    pub(crate) fn longest_row(&self) -> Option<u32> {
        if let Values::Text { offsets, .. } = &self.values { offsets.longest_row } else { None }
    }

    pub(crate) fn bits(&self) -> &Buffer {
        let Values::Bits(bits) = &self.values else {
            unreachable!("the operand's type was checked");
        };
        bits
    }

    /// With their width.
    pub(crate) fn numbers(&self) -> (&Buffer, usize) {
        let Values::Numbers { data, width } = &self.values else {
            unreachable!("the operand's type was checked");
        };
        (data, *width)
    }

    /// Their offsets and items.
    pub(crate) fn lists(&self) -> (&Buffer, &Part) {
        let Values::Lists { offsets, items } = &self.values else {
            unreachable!("the operand's type was checked");
        };
        (offsets, items)
    }

    pub(crate) fn fields(&self) -> &[Part] {
        let Values::Fields(fields) = &self.values else {
            unreachable!("the operand's type was checked");
        };
        fields
    }

    pub(crate) fn for_each_buffer(&self, visit: &mut dyn FnMut(&Buffer)) {
        self.validity.iter().for_each(&mut *visit);
        match &self.values {
            Values::Bits(data) | Values::Numbers { data, .. } => visit(data),
            Values::Text { text, offsets, .. } => {
                visit(text);
                visit(offsets);
            }
            Values::Lists { offsets, items } => {
                visit(offsets);
                items.for_each_buffer(visit);
            }
            Values::Fields(fields) => fields.iter().for_each(|field| field.for_each_buffer(visit)),
        }
    }

    /// Of its own text, its items' or its fields'.
    pub(crate) fn text_bytes(&self) -> usize {
        match &self.values {
            Values::Text { bytes, .. } => *bytes as usize,
            Values::Lists { items, .. } => items.text_bytes(),
            Values::Fields(fields) => fields.iter().map(Self::text_bytes).sum(),
            Values::Bits(_) | Values::Numbers { .. } => 0,
        }
    }

    pub(crate) fn weight(&self) -> usize {
        match &self.values {
            Values::Bits(_) => self.rows().div_ceil(8),
            Values::Lists { items, .. } => {
                crate::column::layout::weight(items.weight(), self.rows())
            }
            _ => crate::column::layout::weight(self.text_bytes(), self.rows()),
        }
    }
}
