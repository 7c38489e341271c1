//! The finished cells, and the file that keeps them between runs.

use std::collections::{HashMap, HashSet};
use std::fs::{File, OpenOptions};
use std::io::{Read, Write};
use std::path::Path;

use crate::Result;

const HEADER: &str = "data,method,example_f1,macro_f1,micro_f1,subset_accuracy,selected_features,\
                      margin_cost,unconverged";

/// In the order of the file's columns. All but the last are means over the folds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Figure {
    ExampleF1,
    MacroF1,
    MicroF1,
    SubsetAccuracy,
    SelectedFeatures,
    MarginCost,
    /// The number of warnings that a solver did not converge.
    Unconverged,
}

/// One method on one data set: a value per [`Figure`], if the method has it.
pub(crate) type Cell = [Option<f64>; 7];

type Key = (String, String);

#[derive(Default)]
pub(crate) struct Results {
    cells: HashMap<Key, Cell>,
    measured_now: HashSet<Key>,
    file: Option<File>,
}

impl Results {
    /// The file is only ever appended to, and a later line for a cell replaces an earlier one.
    pub(crate) fn open(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else {
            return Ok(Self::default());
        };
        Self::load(path).map_err(|error| format!("{}: {error}", path.display()).into())
    }

    fn load(path: &Path) -> Result<Self> {
        let mut file = OpenOptions::new()
            .read(true)
            .append(true)
            .create(true)
            .open(path)?;
        let mut text = String::new();
        file.read_to_string(&mut text)?;
        match text.lines().next() {
            None => writeln!(file, "{HEADER}")?,
            Some(HEADER) => {}
            Some(_) => return Err("this is not a results file".into()),
        }
        let mut results = Self::default();
        for (number, line) in (1..).zip(text.lines()).skip(1) {
            let (key, cell) = parse(line).ok_or(format!("line {number} is damaged: delete it"))?;
            results.cells.insert(key, cell);
        }
        if !text.is_empty() && !text.ends_with('\n') {
            writeln!(file)?;
        }
        results.file = Some(file);
        Ok(results)
    }

    pub(crate) fn is_due(&self, data: &str, method: &str, redo: bool) -> bool {
        let key = (data.into(), method.into());
        !self.cells.contains_key(&key) || (redo && !self.measured_now.contains(&key))
    }

    pub(crate) fn get(&self, data: &str, method: &str, figure: Figure) -> Option<f64> {
        self.cells.get(&(data.into(), method.into()))?[figure as usize]
    }

    pub(crate) fn insert(&mut self, data: &str, method: &str, cell: Cell) -> Result<()> {
        // Rounded as the file holds it, so that a resumed run prints the same tables.
        let cell = cell.map(|value| value.map(|value| (value * 1e6).round() / 1e6));
        if let Some(file) = &mut self.file {
            let values = cell.map(|value| value.map(|value| value.to_string()).unwrap_or_default());
            file.write_all(format!("{data},{method},{}\n", values.join(",")).as_bytes())?;
        }
        let key: Key = (data.into(), method.into());
        self.measured_now.insert(key.clone());
        self.cells.insert(key, cell);
        Ok(())
    }
}

fn parse(line: &str) -> Option<(Key, Cell)> {
    let mut fields = line.split(',');
    let key = (fields.next()?.into(), fields.next()?.into());
    let value = |field: &str| match field {
        "" => Some(None),
        _ => field.parse().ok().map(Some),
    };
    let values: Vec<Option<f64>> = fields.map(value).collect::<Option<_>>()?;
    Some((key, values.try_into().ok()?))
}
