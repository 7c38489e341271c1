//! Reading the columns that name each row and its group.

use super::ReadOptions;
use super::assemble::push;
use super::fault::{Fault, Parsed};
use super::names::Names;
use crate::data::{MultiLabelData, RowNames};

/// The columns of the options `id` and `groups`, which may be the same one.
#[derive(Clone)]
pub(super) struct RowNameColumns {
    id: Option<Collected>,
    groups: Option<Collected>,
}

#[derive(Clone)]
struct Collected {
    position: usize,
    name: String,
    values: Vec<String>,
}

impl RowNameColumns {
    pub(super) fn find(names: &Names<'_>, options: &ReadOptions) -> Parsed<Self> {
        let collected = |position: Option<usize>| {
            position.map(|position| Collected {
                position,
                name: names.list[position].into(),
                values: Vec::new(),
            })
        };
        let [id, groups] = names.id_and_groups(options)?.map(collected);
        Ok(Self { id, groups })
    }

    pub(super) fn has(&self, position: usize) -> bool {
        (self.id.iter().chain(&self.groups)).any(|column| column.position == position)
    }

    /// Takes the cell of `row` in the column at `position`, which is `None` if it is missing. A row
    /// may be read more than once.
    pub(super) fn set(&mut self, row: usize, position: usize, text: Option<&str>) -> Parsed<()> {
        let is_here = |column: &&mut Collected| column.position == position;
        if text.is_none() && self.groups.as_mut().filter(is_here).is_some() {
            return Err(Fault::new(
                "the row has no group: give it one, of its own if it belongs with no other row",
            ));
        }
        for column in self.id.iter_mut().chain(&mut self.groups).filter(is_here) {
            column.values.truncate(row);
            push(&mut column.values, text.unwrap_or_default().into())?;
        }
        Ok(())
    }

    pub(super) fn put_on(self, data: &mut MultiLabelData) {
        let names = |column: Collected| RowNames {
            column: Some(column.name.into()),
            values: column.values.into(),
        };
        (data.rows.ids, data.rows.group_names) = (self.id.map(names), self.groups.map(names));
    }
}
