//! Runs a call on each leaf of a nested column, and puts the results into the same shape.
//!
//! All values of one field, at any depth, are one flat column. Its rows share the other
//! arguments of the row that owns them.

use std::array;
use std::iter::repeat_n;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{
    ArrayRef, FixedSizeListArray, GenericListArray, MapArray, OffsetSizeTrait, StructArray,
};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{DataType, Field};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use super::driver::{Arguments, Stop};
use super::output::{Output, unwritable};
use super::{AAD, PARAMETERS, Role, Runner, TAGS};
use crate::fault::Fault;
use crate::input::{ABSENT, Column, List, NestedObjects, Shape, Struct};
use crate::memory::{self, collect};

const OTHER_SHAPE: Fault = Fault::Layout("the value and its tags differ in shape");

/// One step on the way from a row to a leaf.
#[derive(Clone)]
enum Step<'a> {
    Field(&'a str),
    /// The position in its list, for each value at the present depth.
    Positions(Arc<Vec<usize>>),
}

/// What is known about each value at one depth.
struct Level<'a> {
    /// Its row, or [`ABSENT`] if it lies under a null.
    owners: Vec<usize>,
    /// The way to it. Only a binding needs that.
    steps: Vec<Step<'a>>,
    /// When verifying, the tags at this depth and its place among them.
    tags: Option<(&'a Column<'a>, Vec<usize>)>,
}

pub struct Leaves<'a, 'py> {
    runner: &'a Runner<'a, 'py>,
    arguments: &'a [Column<'a>; PARAMETERS.len()],
    lost: usize,
}

impl<'a, 'py> Leaves<'a, 'py> {
    pub fn new(runner: &'a Runner<'a, 'py>, arguments: &'a [Column<'a>; PARAMETERS.len()]) -> Self {
        Self { runner, arguments, lost: 0 }
    }

    pub fn run(mut self, column: &'a Column<'a>) -> Result<Output, Stop> {
        let (call, tags) = (self.runner.call, &self.arguments[TAGS]);
        if let Some((_, owners, places)) = &call.leaves {
            // Python has flattened its own objects, and their tags with them.
            let owners = owners.extract::<&[u8]>().map_err(PyErr::from)?.as_chunks().0;
            let owners = collect(
                owners.len(),
                owners.iter().map(|&owner| u64::from_ne_bytes(owner) as usize),
            )?;
            return self.run_flat(
                column,
                &owners,
                Column::new(PARAMETERS[AAD], places)?,
                tags,
                &call.dtype,
            );
        }
        let has_leaves =
            (is_nested(column) || is_nested(tags)) && !matches!(self.runner.role, Role::Derive(_));
        let (Some(rows), true) = (column.len(), has_leaves) else {
            let arguments = Arguments { column, others: self.arguments.each_ref(), owners: None };
            return self.runner.run(arguments, leaf_type(&call.dtype)?);
        };
        if call.as_objects || matches!(tags, Column::Objects(_)) {
            return Err(NestedObjects::new_err(()).into());
        }
        let tags = matches!(self.runner.role, Role::Verify)
            .then(|| collect(rows, 0..rows).map(|at| (tags, at)));
        let level =
            Level { owners: collect(rows, 0..rows)?, steps: Vec::new(), tags: tags.transpose()? };
        let array = self.walk(column, &level, &call.dtype)?;
        Ok(Output { array, class: None, lost: self.lost })
    }

    fn run_flat(
        &self,
        column: &Column<'_>,
        owners: &[usize],
        places: Column<'_>,
        tags: &Column<'_>,
        dtype: &Bound<'_, PyAny>,
    ) -> Result<Output, Stop> {
        let mut picked = self.arguments.each_ref().map(|argument| argument.pick(owners));
        if self.runner.call.binding.is_some() {
            picked[AAD] = Struct::join(vec![self.arguments[AAD].pick(owners), places]);
        }
        let others = array::from_fn(|at| if at == TAGS { tags } else { &picked[at] });
        self.runner.run(Arguments { column, others, owners: Some(owners) }, dtype)
    }

    fn walk(
        &mut self,
        column: &'a Column<'a>,
        level: &Level<'a>,
        dtype: &Bound<'py, PyAny>,
    ) -> Result<ArrayRef, Stop> {
        match column {
            Column::Struct(parent) => self.walk_struct(parent, level, dtype),
            Column::List(list) => self.walk_list(list, level, dtype),
            leaf => {
                let steps = level.steps.iter().map(|step| match step {
                    Step::Field(name) => Column::Same(name.as_bytes()),
                    Step::Positions(positions) => Column::Integers(positions),
                });
                let tags = match &level.tags {
                    Some((tags, _)) if is_nested(tags) => return Err(other_nesting("tags").into()),
                    Some((tags, places)) => tags.pick(places),
                    None => Column::Same(&[]),
                };
                let places = Struct::join(steps.collect());
                let output =
                    self.run_flat(leaf, &level.owners, places, &tags, leaf_type(dtype)?)?;
                self.lost += output.lost;
                Ok(output.array)
            }
        }
    }

    fn walk_struct(
        &mut self,
        parent: &'a Struct<'a>,
        level: &Level<'a>,
        dtype: &Bound<'py, PyAny>,
    ) -> Result<ArrayRef, Stop> {
        let len = level.owners.len();
        let (mut fields, mut arrays, mut first_fault) = (Vec::new(), Vec::new(), None);
        for (name, column) in parent.names.iter().zip(&parent.fields) {
            let dtype = match dtype.cast::<PyDict>() {
                Ok(types) => types.get_item(name)?.ok_or_else(|| other_nesting("dtype"))?,
                Err(_) => leaf_type(dtype)?.clone(),
            };
            let tags = match &level.tags {
                Some((Column::Struct(tags), places)) => {
                    let at = tags.names.iter().position(|other| other == name);
                    let tags_field = &tags.fields[at.ok_or_else(|| other_nesting("tags"))?];
                    Some((tags_field, keep(places, |_, place| tags.is_present(place))?))
                }
                Some(_) => return Err(other_nesting("tags").into()),
                None => None,
            };
            let owners = keep(&level.owners, |at, _| parent.is_present(at))?;
            let steps = level.steps.iter().cloned().chain([Step::Field(name)]).collect();
            match self.walk(column, &Level { owners, steps, tags }, &dtype) {
                Ok(array) => {
                    fields.push(Field::new(name, array.data_type().clone(), true));
                    arrays.push(array);
                }
                // A later field may have a bad row before this one.
                Err(Stop::Row(row, fault)) => {
                    first_fault =
                        first_fault.filter(|&(first, _)| first <= row).or(Some((row, fault)));
                }
                Err(error) => return Err(error),
            }
        }
        if let Some((row, fault)) = first_fault {
            return Err(Stop::Row(row, fault));
        }
        let array =
            StructArray::try_new_with_length(fields.into(), arrays, parent.nulls.clone(), len);
        Ok(Arc::new(array.map_err(unwritable)?))
    }

    fn walk_list(
        &mut self,
        list: &'a List<'a>,
        level: &Level<'a>,
        dtype: &Bound<'py, PyAny>,
    ) -> Result<ArrayRef, Stop> {
        let dtype = match dtype.cast::<PyList>() {
            Ok(types) => types.get_item(0)?,
            Err(_) => leaf_type(dtype)?.clone(),
        };
        let owners =
            spread(list, |at, _| if list.is_present(at) { level.owners[at] } else { ABSENT })?;
        let mut steps = Vec::new();
        if self.runner.call.binding.is_some() {
            for step in &level.steps {
                steps.push(match step {
                    Step::Positions(outer) => {
                        Step::Positions(spread(list, |at, _| outer[at])?.into())
                    }
                    field => field.clone(),
                });
            }
            steps.push(Step::Positions(spread(list, |_, position| position)?.into()));
        }
        let tags = match &level.tags {
            Some((Column::List(tags), places)) => {
                for (at, (&owner, &place)) in level.owners.iter().zip(places).enumerate() {
                    let are_present =
                        owner != ABSENT && list.is_present(at) && tags.is_present(place);
                    if are_present && list.items_of(at).len() != tags.items_of(place).len() {
                        return Err(Stop::Row(owner, OTHER_SHAPE));
                    }
                }
                let place =
                    |at: usize, position| tags.items_of(places[at]).nth(position).unwrap_or(ABSENT);
                Some((&*tags.items, spread(list, place)?))
            }
            Some(_) => return Err(other_nesting("tags").into()),
            None => None,
        };
        let items = self.walk(&list.items, &Level { owners, steps, tags }, &dtype)?;
        Ok(rebuild(list, items)?)
    }
}

fn is_nested(column: &Column<'_>) -> bool {
    matches!(column, Column::Struct(_) | Column::List(_))
}

fn other_nesting(name: &str) -> PyErr {
    PyTypeError::new_err(format!("{name} must have the same lists and fields as the column"))
}

fn leaf_type<'a, 'py>(dtype: &'a Bound<'py, PyAny>) -> PyResult<&'a Bound<'py, PyAny>> {
    let is_nested = dtype.is_instance_of::<PyList>() || dtype.is_instance_of::<PyDict>();
    if is_nested { Err(other_nesting("dtype")) } else { Ok(dtype) }
}

/// `numbers`, with [`ABSENT`] wherever `is_kept` refuses a position and its number.
fn keep(numbers: &[usize], is_kept: impl Fn(usize, usize) -> bool) -> PyResult<Vec<usize>> {
    let kept = numbers
        .iter()
        .enumerate()
        .map(|(at, &number)| if is_kept(at, number) { number } else { ABSENT });
    collect(numbers.len(), kept)
}

/// A number for each item of `list`, from its row and its position in that row.
fn spread(list: &List<'_>, number: impl Fn(usize, usize) -> usize) -> PyResult<Vec<usize>> {
    let lens = list.starts.windows(2).map(|ends| ends[1] - ends[0]).enumerate();
    let items = lens.flat_map(|(row, len)| repeat_n(row, len).zip(0..));
    collect(list.starts[list.starts.len() - 1], items.map(|(row, position)| number(row, position)))
}

/// A list of the same shape with other items.
fn rebuild(list: &List<'_>, items: ArrayRef) -> PyResult<ArrayRef> {
    fn offsets<O: OffsetSizeTrait>(list: &List<'_>) -> PyResult<OffsetBuffer<O>> {
        O::from_usize(list.starts[list.starts.len() - 1]).ok_or_else(memory::exhausted)?;
        let starts = list.starts.iter().map(|&start| O::usize_as(start));
        Ok(OffsetBuffer::new(collect(list.starts.len(), starts)?.into()))
    }
    let (field, nulls) =
        (Arc::new(Field::new_list_field(items.data_type().clone(), true)), list.nulls.clone());
    let array: Result<ArrayRef, _> = match list.shape {
        Shape::Small if i32::try_from(items.len()).is_ok() => {
            GenericListArray::<i32>::try_new(field, offsets(list)?, items, nulls)
                .map(|a| Arc::new(a) as _)
        }
        Shape::Small | Shape::Large => {
            GenericListArray::<i64>::try_new(field, offsets(list)?, items, nulls)
                .map(|a| Arc::new(a) as _)
        }
        Shape::Fixed(size) => {
            let rows = list.starts.len() - 1;
            FixedSizeListArray::try_new_with_length(field, size, items, nulls, rows)
                .map(|a| Arc::new(a) as _)
        }
        Shape::Map => {
            let (fields, arrays, _) = items.as_struct().clone().into_parts();
            if arrays[0].null_count() > 0 {
                return Err(PyValueError::new_err(
                    "a key of a map has no result, but cannot be null",
                ));
            }
            let fields =
                vec![fields[0].as_ref().clone().with_nullable(false), fields[1].as_ref().clone()];
            let entries =
                StructArray::try_new(fields.clone().into(), arrays, None).map_err(unwritable)?;
            let field = Arc::new(Field::new("entries", DataType::Struct(fields.into()), false));
            MapArray::try_new(field, offsets(list)?, entries, nulls, false)
                .map(|a| Arc::new(a) as _)
        }
    };
    array.map_err(unwritable)
}
