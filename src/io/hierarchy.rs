//! A file of the labels' hierarchy: CSV with the columns `child` and `parent`, or Mulan's XML.

use std::fs::File;
use std::path::Path;

use super::csv::Layout;
use super::fault::{Fault, Parsed, refuse};
use super::lines::Lines;
use super::{ReadOptions, arff};
use crate::data::{LabelFinder, MultiLabelData};
use crate::error::Result;

const COLUMNS: [&str; 2] = ["child", "parent"];

impl ReadOptions {
    /// `data` with what the options `hierarchy` and `exclusive` declare.
    pub(super) fn with_taxonomy(&self, mut data: MultiLabelData) -> Result<MultiLabelData> {
        if self.unlabelled {
            return Ok(data);
        }
        if let Some(path) = &self.hierarchy {
            let declare = |links: Vec<_>| Ok(data.clone().declaring(&links, Vec::new())?);
            data = (read(path, &data, self).and_then(declare)).map_err(|it| it.in_file(path))?;
        }
        (self.exclusive.iter()).try_fold(data, MultiLabelData::with_exclusive)
    }
}

/// Each `(child, parent)`, as labels of `data`.
fn read(path: &Path, data: &MultiLabelData, options: &ReadOptions) -> Parsed<Vec<(usize, usize)>> {
    let text = Lines::of(&mut File::open(path)?, options)?.read_to_end()?;
    let (finder, mut links) = (LabelFinder::new(data), Vec::new());
    let mut add = |child: &str, parent: &str| -> Parsed<()> {
        links.push((finder.find(child)?, finder.find(parent)?));
        Ok(())
    };
    if text.trim_start().starts_with('<') {
        let labels = arff::require_nested_labels(&text, &options.limits)?;
        for label in &labels {
            (label.parent).map_or(Ok(()), |parent| add(&label.name, &labels[parent].name))?;
        }
    } else if !text.trim().is_empty() {
        let mut own = ReadOptions::new().labels(COLUMNS);
        own.limits = options.limits;
        let layout = Layout::new(&text, false, &own)?;
        let (table, places) = (layout.empty_table(text.len())?, layout.places());
        let place = |name: &str| {
            let names = table.names().into_iter().zip(&places);
            match Vec::from_iter(names.filter(|it| it.0.eq_ignore_ascii_case(name)))[..] {
                [(_, &only)] => Ok(only),
                _ => Err(table.in_header(Fault::new(format!(
                    "the header must have one column `{name}`: a hierarchy has the columns `child` and `parent`"
                )))),
            }
        };
        let (child, parent) = (place(COLUMNS[0])?, place(COLUMNS[1])?);
        layout.visit_rows(&mut |cells, line| match (&*cells[child], &*cells[parent]) {
            (_, "") => Ok(()),
            ("", _) => Err(Fault::new("this parent has no child beside it").at_line(line)),
            (child, parent) => add(child, parent).map_err(|fault| fault.at_line(line)),
        })?;
    }
    if links.is_empty() {
        refuse!("the file gives no label a parent");
    }
    Ok(links)
}
