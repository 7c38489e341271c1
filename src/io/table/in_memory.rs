//! Fitting on a program's own table, and predicting it. Its columns' kinds stand for the options that a file needs.

use super::code;
use super::columns::{Kind, Table};
use crate::data::sealed::Sealed;
use crate::data::{AsFeatures, Features, ModelColumns, MultiLabelData, Schema};
#[cfg(feature = "train")]
use crate::data::{AsTrainingSet, TrainingSet};
use crate::error::Result;
use crate::io::ReadOptions;
use crate::io::fault::{Fault, Parsed, refuse};
use crate::io::names::Names;

impl ReadOptions {
    /// Codes a table as a file is read. Its own labels, text, ids and groups need no option.
    ///
    /// ```
    /// use linfa_multilabel::{Table, io::ReadOptions, ndarray::array};
    ///
    /// let table = Table::new().numbers("age", [61, 47]).label("votes", [0.8, 0.2]);
    /// let data = ReadOptions::new().label_threshold(0.5).read_table(&table)?;
    /// assert_eq!(data.targets()?, array![[true], [false]]);
    /// # Ok::<(), linfa_multilabel::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Self::read`]. An error has a row where that of a file has a line.
    pub fn read_table(&self, table: &Table) -> Result<MultiLabelData> {
        self.validate()?;
        table.require_whole()?;
        self.with_declared_labels(code::read(table, &with_kinds(self, table)?)?)
    }
}

/// The options, and for whatever they leave open, the kinds of the table's columns.
fn with_kinds(given: &ReadOptions, table: &Table) -> Parsed<ReadOptions> {
    let list = table.names();
    let names = Names::new(&list, given);
    let mut is_taken = names.ignored()?;
    for at in names.labels()?.into_iter().chain(names.tags()?) {
        is_taken[at] = true;
    }
    let (mut options, mut tags) = (given.clone(), Vec::new());
    let takes_labels = !given.locates_labels() && !given.unlabelled;
    for (column, is_taken) in table.columns.iter().zip(is_taken) {
        let name = column.name.clone();
        names.find(&name)?;
        let set_once = |option: &mut Option<String>| match option.replace(name.clone()) {
            Some(_) => Err(Fault::new("the table has two such columns").in_column(&name)),
            None => Ok(()),
        };
        match column.kind {
            _ if is_taken => {}
            Kind::Untyped | Kind::Factor | Kind::Numbers | Kind::Dates => {}
            Kind::Categories => options.categorical.push(name),
            Kind::Text => options.text.push(name),
            Kind::Label if takes_labels => options.labels.push(name),
            Kind::Tags if takes_labels => tags.push(name),
            Kind::Ids if given.id.is_none() => set_once(&mut options.id)?,
            Kind::Groups if given.groups.is_none() => set_once(&mut options.groups)?,
            // They must never become features.
            Kind::Label | Kind::Tags | Kind::Ids | Kind::Groups => options.ignore.push(name),
        }
    }
    if !tags.is_empty() {
        if !options.labels.is_empty() {
            refuse!("the table has both tags and single labels: give the labels in one way");
        }
        options.tags = Some(tags.join(","));
    }
    if options.needs_labels() {
        refuse!("the table has no labels: add them with `tags` or `label`");
    }
    Ok(options)
}

impl Table {
    /// The features alone, with a row for each of the table's. Its labels, ids and groups play no part.
    fn features(&self, options: ReadOptions) -> Result<Features<'static>> {
        let mut options = options.unlabelled(true).merge_rows(false);
        let row_names = self.columns.iter();
        let row_names = row_names.filter(|it| matches!(it.kind, Kind::Ids | Kind::Groups));
        options.ignore = row_names.map(|it| it.name.clone()).collect();
        Ok(options.read_table(self)?.features)
    }
}

impl Sealed for Table {}

impl AsFeatures for Table {
    fn as_features(&self) -> Result<Features<'_>> {
        self.features(ReadOptions::new())
    }

    fn features_like(&self, columns: ModelColumns<'_>) -> Result<Features<'_>> {
        let Some(columns) = columns.0 else {
            return self.as_features();
        };
        let schema = Schema::new((columns.width(), Some(columns.clone())), (0, None));
        self.features(ReadOptions::new().like(&schema))
    }
}

#[cfg(feature = "train")]
impl AsTrainingSet for Table {
    fn as_training_set(&self) -> Result<TrainingSet<'_>> {
        let data = match self.coded.get() {
            Some(data) => data,
            None => {
                let data = ReadOptions::new().read_table(self)?;
                self.coded.get_or_init(|| data)
            }
        };
        data.as_training_set()
    }

    fn test_set_like(&self, schema: &Schema) -> Result<TrainingSet<'_>> {
        // The table that was fitted must be known again, or its groups would be refused as not held out.
        let has_same_labels = |data: &&MultiLabelData| data.label_names() == schema.label_names();
        if let Some(data) = self.coded.get().filter(has_same_labels) {
            return data.as_training_set();
        }
        let data = ReadOptions::new().like(schema).read_table(self)?;
        Ok(data.training_set_of(data.features.clone())?.into_test_set())
    }
}
