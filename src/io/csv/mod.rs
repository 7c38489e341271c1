//! CSV and TSV, as programs and spreadsheets save them.

mod cells;
mod decimal;
mod header;
mod records;
mod sheet;
mod spelling;
mod survey;
mod tags;
mod write;

use cells::{Decimal, is_missing, is_missing_number, number};
use records::Record;
use sheet::Sheet;
use spelling::look_alikes;
use survey::Survey;
use tags::Tags;
pub(super) use write::{writable, write};

use super::ReadOptions;
use super::assemble::Rows;
use super::coding::{Coder, LabelStyle, label_word};
use super::fault::{Parsed, refuse};
use super::lines::Lines;
use super::plan::{LabelColumns, Names, Plan, Role, finish_table, named_columns};
use crate::data::MultiLabelData;

pub(super) fn read(lines: &mut Lines<'_>, options: &ReadOptions) -> Parsed<MultiLabelData> {
    let text = lines.read_to_end()?;
    require_label_source(&text, options)?;
    let (sheet, mut warnings) = Sheet::new(&text, options)?;
    let list: Vec<&str> = sheet.names.iter().map(AsRef::as_ref).collect();
    let names = Names::new(&list);
    let named = |wanted: &[String], option: &str| {
        named_columns(
            &names,
            wanted,
            &format!("the option `{option}` names"),
            options,
        )
        .map_err(|fault| fault.at_line(sheet.header_line))
    };
    let labels = named(&options.labels, "labels")?;
    let tags_column = named(options.tags.as_slice(), "tags")?.pop();
    let categorical = named(&options.categorical, "categorical")?;

    let label_columns = tags_column.map_or(LabelColumns::Each(&labels), LabelColumns::Tags);
    let mut survey = Survey::new(&sheet, label_columns, &categorical, options)?;
    let plan = Plan::new(&names, label_columns, options, |at| {
        survey.column(at, list[at])
    })
    .map_err(|fault| fault.at_line(sheet.header_line))?;
    let tags = tags_column
        .map(|at| Tags::survey(&sheet, at, options))
        .transpose()?;
    let mut layout = plan.layout();
    if let Some((tags, at)) = tags.as_ref().zip(tags_column) {
        layout.label_names = tags.names();
        warnings.extend(look_alikes(list[at], &layout.label_names));
        layout.absent_labels.clear();
    }
    options
        .limits
        .check_shape(sheet.nrows, layout.label_names.len())?;

    if options.like.is_none() {
        let columns = plan.columns.list().iter();
        warnings.extend(columns.filter_map(|it| look_alikes(it.name(), it.categories()?)));
    }

    let mut reader = RowReader {
        decimal: decimal::choose(&survey, &sheet, &plan, options)?,
        coders: plan.coders(),
        style: LabelStyle::default(),
        rows: Rows::new(layout.label_names.len(), options.limits),
    };
    sheet.for_each_row(|record| {
        reader.cells(record, &plan.roles, &list)?;
        (tags.iter()).try_for_each(|tags| tags.put(record, &mut reader.rows))?;
        reader.rows.end_row(None, text.len())
    })?;
    let mut data = finish_table(reader.rows, layout, &reader.coders, options)?;
    data.warnings.splice(..0, warnings);
    Ok(data)
}

fn require_label_source(text: &str, options: &ReadOptions) -> Parsed<()> {
    if text.trim().is_empty() {
        refuse!("the file is empty");
    }
    let has_labels = !options.labels.is_empty() || options.tags.is_some();
    if !has_labels && !options.unlabelled && options.like.is_none() {
        refuse!(
            "a CSV file does not say which columns are labels: use the option `labels` or \
             `tags`, or `unlabelled` if there are none. If this is not CSV, use `format`"
        );
    }
    Ok(())
}

struct RowReader<'a> {
    decimal: Decimal,
    coders: Vec<Coder<'a>>,
    style: LabelStyle,
    rows: Rows,
}

impl RowReader<'_> {
    fn cells(&mut self, record: &Record<'_>, roles: &[Role], names: &[&str]) -> Parsed<()> {
        for (at, text) in record.cells.iter().enumerate() {
            let stored = match roles[at] {
                Role::Ignored => Ok(()),
                Role::Label(label) => self.label(label, text),
                Role::Feature(column) => self.feature(column, text),
            };
            stored.map_err(|fault| fault.in_column(names[at]))?;
        }
        Ok(())
    }

    fn label(&mut self, label: usize, text: &str) -> Parsed<()> {
        if is_missing_number(text) {
            return self.rows.set_label(label, None);
        }
        // With either mark, `1.0` and `1,000` can be only one valid label.
        let whole = text.split_once(['.', ',']).filter(|(whole, fraction)| {
            !whole.is_empty() && fraction.bytes().all(|digit| digit == b'0')
        });
        let value = number(whole.map_or(text, |parts| parts.0), self.decimal);
        let truth = self.style.truth(text, value.or_else(|| label_word(text)))?;
        self.rows.set_label(label, Some(truth))
    }

    fn feature(&mut self, column: usize, text: &str) -> Parsed<()> {
        let coder = &mut self.coders[column];
        let missing = match coder.is_numeric() {
            true => is_missing_number(text),
            false => is_missing(text) && !coder.has_category(text),
        };
        if missing {
            coder.put_missing(&mut self.rows);
            return Ok(());
        }
        coder.put(text, || number(text, self.decimal), &mut self.rows)
    }
}
