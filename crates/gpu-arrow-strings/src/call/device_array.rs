//! Columns that stay on the device between calls.

use std::fmt;

use arrow_array::{ArrayRef, BooleanArray, ListArray, new_empty_array};
use arrow_schema::ArrowError;
use arrow_schema::DataType;

use super::host_array::{HostArray, HostStrings, typed};
use super::input::Strings;
use super::sealed::{FromArray, FromOutput, IsArray, OnDevice, Output, Source, ToSource, Token};
use crate::engine::{Engine, Resident};
use crate::error::{Result, only_constants};

/// A column on an engine's GPU that downloads as an `A`. Functions leave their results there too.
///
/// Without a GPU it lives in host memory, and the same calls run on the CPU. Cloning is cheap.
///
/// ```
/// # use {arrow_array::*, arrow_schema::DataType, gpu_arrow_strings::*};
/// let rows = Engine::global()?.upload(&StringArray::from(vec!["straße"]))?;
/// let lengths = char_length(&to_upper(&rows)?)?;
/// assert_eq!((lengths.len(), lengths.is_empty()), (1, false));
/// assert_eq!(lengths.data_type(), &DataType::Int32);
/// println!("on the GPU: {}", lengths.is_on_gpu());
/// assert_eq!(lengths.download()?, Int32Array::from(vec![7]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
pub struct DeviceArray<A> {
    pub(crate) column: Resident,
    /// Kept here so that code which is generic over `A` needs no bound.
    to_host: fn(ArrayRef) -> Result<A>,
}

impl Engine {
    /// Copies a column to the GPU, starting the driver if need be. It holds strings, booleans,
    /// integers, floats, timestamps, or lists or structs of them. A dictionary is unpacked.
    ///
    /// Under [`Backend::Auto`](crate::Backend::Auto) the column and those derived from it keep a
    /// reference to `array`, so that the CPU can take over if the GPU fails.
    ///
    /// # Errors
    /// If the type is another, or a demanded GPU fails or has no room.
    ///
    /// ```
    /// # use {arrow_array::*, gpu_arrow_strings::*};
    /// let cities: DictionaryArray<types::Int8Type> = ["Oslo", "Bern", "Oslo"].into_iter().collect();
    /// let rows = Engine::global()?.upload(&cities)?;
    /// assert_eq!(true_count(&ends_with(&rows, "o")?)?, 2);
    /// # Ok::<(), gpu_arrow_strings::ArrowError>(())
    /// ```
    pub fn upload<A: HostArray + ?Sized>(
        &self,
        array: &A,
    ) -> Result<DeviceArray<A::Plain>, ArrowError> {
        Ok(DeviceArray::new(Resident::upload(self, &[array.as_dyn_array()])?))
    }

    /// As [`upload`](Self::upload), but joins batches of one type into one column.
    ///
    /// # Errors
    /// As [`upload`](Self::upload), or if there are no batches or their types differ.
    ///
    /// ```
    /// # use {arrow_array::StringArray, gpu_arrow_strings::Engine};
    /// let batches = [StringArray::from(vec!["a"]), StringArray::from(vec!["b", "c"])];
    /// assert_eq!(Engine::global()?.upload_batches(&batches)?.len(), 3);
    /// # Ok::<(), gpu_arrow_strings::ArrowError>(())
    /// ```
    pub fn upload_batches<A: HostArray>(
        &self,
        batches: &[A],
    ) -> Result<DeviceArray<A::Plain>, ArrowError> {
        let batches: Vec<_> = batches.iter().map(A::as_dyn_array).collect();
        Ok(DeviceArray::new(Resident::upload(self, &batches)?))
    }
}

impl<A> DeviceArray<A> {
    pub(crate) fn new(column: Resident) -> Self
    where
        A: FromArray,
    {
        Self { column, to_host: typed }
    }

    /// Another column of the same type.
    pub(crate) fn with_column(&self, column: Resident) -> Self {
        Self { column, to_host: self.to_host }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.column.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The type of the array that [`download`](Self::download) gives.
    pub fn data_type(&self) -> &DataType {
        self.column.data_type()
    }

    /// Whether the column is in device memory, and not in the host's.
    pub fn is_on_gpu(&self) -> bool {
        self.column.is_on_gpu()
    }

    /// The GPU that holds the column, as CUDA numbers them.
    pub fn ordinal(&self) -> Option<u32> {
        self.column.ordinal()
    }

    /// Copies the column to host memory.
    ///
    /// # Errors
    /// If a demanded GPU fails.
    pub fn download(&self) -> Result<A, ArrowError> {
        Ok((self.to_host)(self.column.download()?)?)
    }

    /// The same column, marked as holding ordered categories, as one from
    /// [`Engine::upload_table`] is if its field says so. Functions then refuse to rank it by its text.
    ///
    /// ```
    /// # use {arrow_array::*, gpu_arrow_strings::{ops::*, *}};
    /// let sizes = Engine::global()?.upload(&StringArray::from(vec!["small", "large"]))?.into_ordered();
    /// assert!(eq(&sizes, "small").is_ok() && lt(&sizes, "small").is_err());
    /// # Ok::<(), ArrowError>(())
    /// ```
    #[must_use]
    pub fn into_ordered(mut self) -> Self {
        self.column.is_ordered = true;
        self
    }

    /// The same column, to be downloaded as an `ArrayRef`. Nothing is copied.
    ///
    /// ```
    /// # use {arrow_array::*, gpu_arrow_strings::*};
    /// let rows = Engine::global()?.upload(&StringArray::from(vec!["a b"]))?;
    /// let results = [to_upper(&rows)?.into_dyn(), split(&rows, " ")?.into_dyn()];
    /// assert_eq!(results[0].download()?.len(), results[1].download()?.len());
    /// # Ok::<(), gpu_arrow_strings::ArrowError>(())
    /// ```
    pub fn into_dyn(self) -> DeviceArray<ArrayRef> {
        DeviceArray::new(self.column)
    }
}

impl DeviceArray<ArrayRef> {
    /// The same column with its static type, as a mask must have. Nothing is copied.
    ///
    /// # Errors
    /// If the column is of another type.
    ///
    /// ```
    /// # use {arrow_array::*, gpu_arrow_strings::*, std::sync::Arc};
    /// let column: ArrayRef = Arc::new(BooleanArray::from(vec![true, false]));
    /// let mask = Engine::global()?.upload(&column)?.downcast::<BooleanArray>()?;
    /// assert_eq!(not(&mask)?.download()?, BooleanArray::from(vec![false, true]));
    /// # Ok::<(), gpu_arrow_strings::ArrowError>(())
    /// ```
    pub fn downcast<A: HostArray>(&self) -> Result<DeviceArray<A::Plain>, ArrowError> {
        typed::<A::Plain>(new_empty_array(self.data_type()))?;
        Ok(DeviceArray::new(self.column.clone()))
    }
}

impl<A> Clone for DeviceArray<A> {
    fn clone(&self) -> Self {
        self.with_column(self.column.clone())
    }
}

impl<A> fmt::Debug for DeviceArray<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceArray")
            .field("data_type", self.data_type())
            .field("len", &self.len())
            .field("on_gpu", &self.is_on_gpu())
            .finish()
    }
}

impl<A: IsArray> ToSource for DeviceArray<A> {
    type Home = OnDevice<A::Shape>;

    fn source(&self, _: Token) -> Source<'_> {
        Source::Device(&self.column)
    }
}

impl<A: FromArray> FromOutput for DeviceArray<A> {
    fn from_output(output: Output) -> Result<Self> {
        match output {
            Output::Device(column) => Ok(Self::new(column)),
            _ => Err(only_constants()),
        }
    }
}

impl<A: HostStrings> Strings for DeviceArray<A> {
    type Text = DeviceArray<A::Text>;
    type Mask = DeviceArray<BooleanArray>;
    type Numbers = DeviceArray<A::Numbers>;
    type Lists = DeviceArray<ListArray>;
}

impl Strings for DeviceArray<ListArray> {
    type Text = Self;
    type Mask = Self;
    type Numbers = Self;
    type Lists = Self;
}
