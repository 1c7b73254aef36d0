//! Choosing a column of a Parquet or Arrow IPC file.

use anyhow::{Result, bail};
use arrow::datatypes::{DataType, Fields};

use super::Wanted;
use super::unpack::{string_type, value_type};

/// A column, or a field of a struct at any depth.
#[derive(Clone)]
pub(super) struct Place {
    /// The names from the top down, joined by dots.
    pub(super) name: String,
    /// The positions from the top down.
    pub(super) path: Vec<usize>,
    pub(super) data_type: DataType,
}

pub(super) fn pick(fields: &Fields, wanted: &Wanted) -> Result<Place> {
    let places = places(fields, "", &[]);
    let rank = |place: &Place| {
        let values = value_type(&place.data_type);
        let fit = match wanted {
            Wanted::Named(name) | Wanted::NamedValues(name) => (place.name == *name).then_some(0),
            Wanted::Strings if values.is_string() => Some(0),
            Wanted::Strings if string_type(values).is_some() => Some(1),
            Wanted::Values if *values == DataType::Boolean || values.is_numeric() => Some(0),
            _ => values.is_null().then_some(1),
        };
        fit.map(|fit| (fit, place.path.len() > 1))
    };
    let best = places.iter().filter_map(rank).min();
    let fitting =
        Vec::from_iter(places.iter().filter(|place| best.is_some() && rank(place) == best));
    let problem = match (&fitting[..], wanted.name()) {
        ([place], _) if !matches!(place.data_type, DataType::Struct(_)) => {
            return Ok((*place).clone());
        }
        ([place], _) => format!("{:?} is a struct, so name one of its fields", place.name),
        ([], Some(name)) => format!("there is no column {name:?}"),
        // The function will say what is wrong with its type.
        ([], None) if places.len() == 1 => return Ok(places[0].clone()),
        ([], None) => "no column is of a type that the function takes".to_owned(),
        ([first, others @ ..], _) if others.iter().all(|other| other.name == first.name) => {
            format!("several columns are named {:?}, so rename one", first.name)
        }
        _ => "several columns would do, so name one with --column".to_owned(),
    };
    let leaves = places.iter().filter(|place| !matches!(place.data_type, DataType::Struct(_)));
    let columns = leaves.map(|place| format!("{:?} ({})", place.name, place.data_type));
    bail!("{problem}; the columns are {}", Vec::from_iter(columns).join(", "))
}

fn places(fields: &Fields, prefix: &str, above: &[usize]) -> Vec<Place> {
    let mut all = Vec::new();
    for (index, field) in fields.iter().enumerate() {
        let (name, path) = (format!("{prefix}{}", field.name()), [above, &[index]].concat());
        if let DataType::Struct(children) = field.data_type() {
            all.extend(places(children, &format!("{name}."), &path));
        }
        all.push(Place { name, path, data_type: field.data_type().clone() });
    }
    all
}
