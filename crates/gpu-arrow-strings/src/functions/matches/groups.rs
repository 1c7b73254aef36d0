//! Every match of a regex, and all groups of one as a struct.

use std::sync::Arc;

use arrow_array::StructArray;
use arrow_array::cast::AsArray;
use arrow_schema::Fields;

#[cfg(feature = "cuda")]
use super::gpu;
use super::{GROUP, Group, cpu};
use crate::column::layout::check_extension;
use crate::column::rearrange::{self, cleaned};
use crate::functions::prelude::*;
use crate::pattern::Regex;
use crate::pattern::plan::Search;

/// Returns one group of every match in each row, as a list. An item is null where the group took
/// no part.
///
/// # Errors
/// If the pattern has no such group, the input does not hold strings, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::{text::*, *}};
/// let lists = regexp_extract_all(&StringArray::from(vec!["a=1 b=22"]), &Regex::new(r"=(\d+)")?, 1)?;
/// assert_eq!(lists.value(0).as_string(), &StringArray::from(vec!["1", "22"]));
/// # Ok::<(), ArrowError>(())
/// ```
#[doc(alias("findall", "extract_all"))]
pub fn regexp_extract_all<'a, S: Strings + ?Sized>(
    rows: &S,
    regex: &Regex,
    group: impl Into<Group<'a>>,
) -> Result<S::Lists, ArrowError> {
    run(rows, ExtractAll::new(regex, group.into())?)
}

/// Returns the groups of the first match in each row, as a struct with a field for each, under its
/// name or its number. [`field`] picks one.
///
/// The struct is null if there is no match, and a field is null if its group took no part.
///
/// # Errors
/// If the pattern has no group, the input does not hold strings, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::{text::*, *}};
/// let pair = Regex::new(r"(?<key>\w+)=(\w+)")?;
/// let groups = regexp_extract_groups(&StringArray::from(vec!["a=1"]), &pair)?;
/// assert_eq!(groups.column_names(), ["key", "2"]);
/// assert_eq!(field(&groups, "key")?.as_string::<i32>().value(0), "a");
/// # Ok::<(), ArrowError>(())
/// ```
#[doc(alias("extract_groups", "extract_regex"))]
pub fn regexp_extract_groups<S: Strings + ?Sized>(
    rows: &S,
    regex: &Regex,
) -> Result<S::Each<StructArray>, ArrowError> {
    run(rows, ExtractGroups::new(regex)?)
}

/// Returns one field of a column of structs. It is null where the struct is.
///
/// # Errors
/// If the input does not hold structs with this field, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::{text::*, *}};
/// let groups = regexp_extract_groups(&StringArray::from(vec!["7 up", "-"]), &Regex::new(r"(\d)")?)?;
/// assert_eq!(field(&groups, "1")?.as_string(), &StringArray::from(vec![Some("7"), None]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn field<C: Column + ?Sized>(structs: &C, name: &str) -> Result<C::Each<ArrayRef>, ArrowError> {
    run(structs, Field(name.to_owned()))
}

const GROUP_OR_ALL: Parameter = GROUP.or(Plain::Integer(0));
const STRUCTS: Parameter = Parameter::new("column", Kind::Structs, "structs");
const NAME: Parameter = Parameter::new("name", Kind::Text, "the field's name");

pub(crate) const FUNCTIONS: &[Function] = &[
    entry!(regexp_extract_all(ROWS) [REGEX, GROUP_OR_ALL, FLAGS, DOLLAR, ASCII] cost 4
        "One group of every match, as a list"
        => |o| ExtractAll::new(&o.regex()?, o.get(GROUP_OR_ALL))?),
    entry!(regexp_extract_groups(ROWS) [REGEX, FLAGS, DOLLAR, ASCII] cost 4
        "All groups of the first match, as a struct" => |o| ExtractGroups::new(&o.regex()?)?),
    entry!(field(STRUCTS) [NAME] cost 0 "One field of a struct"
        => |o| Field(o.get::<&str>(NAME).to_owned())),
];

#[derive(Hash, PartialEq)]
struct ExtractAll {
    search: Search,
    group: usize,
}

impl ExtractAll {
    fn new(regex: &Regex, group: Group) -> Result<Self> {
        let group = group.number_in(regex)?;
        Ok(Self { search: Search::extracting(&regex.pattern, Some(group)), group })
    }
}

impl Operation for ExtractAll {
    fn name(&self) -> &'static str {
        "regexp_extract_all"
    }

    fn options(&self) -> String {
        format!("{}, {}", self.search.pattern, self.group)
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        Ok(operands[0].layout()?.list_type())
    }

    fn cost(&self) -> f64 {
        6.0
    }

    fn search(&self) -> Option<&Search> {
        Some(&self.search)
    }

    fn can_fail(&self) -> bool {
        self.search().is_some_and(|search| search.pattern.has_work_limit())
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::extract_all(call, &self.search.pattern, self.group)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::extract_all(stream, &self.search, self.group, call.first())
    }
}

#[derive(Hash, PartialEq)]
struct ExtractGroups {
    search: Search,
    names: Vec<String>,
    numbers: Vec<usize>,
}

impl ExtractGroups {
    fn new(regex: &Regex) -> Result<Self> {
        let (names, numbers): (Vec<_>, _) = regex.pattern.groups().fields().into_iter().unzip();
        if names.is_empty() {
            return Err(invalid("the pattern has no group to extract"));
        }
        Ok(Self { search: Search::extracting(&regex.pattern, None), names, numbers })
    }
}

impl Operation for ExtractGroups {
    fn name(&self) -> &'static str {
        "regexp_extract_groups"
    }

    fn options(&self) -> String {
        self.search.pattern.to_string()
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        let text = operands[0].layout()?.data_type();
        Ok(DataType::Struct(
            self.names
                .iter()
                .map(|name| arrow_schema::Field::new(name, text.clone(), true))
                .collect(),
        ))
    }

    fn cost(&self) -> f64 {
        6.0
    }

    fn search(&self) -> Option<&Search> {
        Some(&self.search)
    }

    fn can_fail(&self) -> bool {
        self.search().is_some_and(|search| search.pattern.has_work_limit())
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::extract_groups(call, &self.search.pattern, &self.numbers)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::extract_groups(stream, &self.search, &self.numbers, call.first())
    }
}

#[derive(Hash, PartialEq)]
struct Field(String);

impl Field {
    /// Its place and its type.
    fn find<'a>(&self, structs: &'a DataType) -> Result<(usize, &'a DataType)> {
        let DataType::Struct(fields) = structs else {
            return Err(wrong_type(format!("expected structs, not {structs}")));
        };
        let names =
            |fields: &Fields| Vec::from_iter(fields.iter().map(|field| field.name().clone()));
        let missing = || {
            invalid(format!("there is no field {:?}; the struct has {:?}", self.0, names(fields)))
        };
        let (place, field) = fields.find(&self.0).ok_or_else(missing)?;
        check_extension(field).map(|()| (place, field.data_type()))
    }
}

impl Operation for Field {
    fn name(&self) -> &'static str {
        "field"
    }

    fn options(&self) -> String {
        format!("{:?}", self.0)
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        Ok(self.find(operands[0].data_type)?.1.clone())
    }

    fn type_of_null(&self, _: usize, _: &[Type]) -> DataType {
        DataType::Struct([Arc::new(arrow_schema::Field::new(&self.0, DataType::Utf8, true))].into())
    }

    fn cost(&self) -> f64 {
        0.0
    }

    fn role(&self) -> Role {
        Role::Projection
    }

    fn taken_field<'a>(&self, structs: &'a DataType) -> Option<&'a arrow_schema::Field> {
        let DataType::Struct(fields) = structs else { return None };
        fields.find(&self.0).map(|(_, field)| field.as_ref())
    }

    fn can_fail(&self) -> bool {
        false
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        let place = self.find(call.operands[0].data_type)?.0;
        Ok(cleaned(&rearrange::field(call.first().as_struct(), place)?))
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, _: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        Ok(call.first().fields()[self.find(call.operands[0].data_type)?.0].clone().into())
    }
}
