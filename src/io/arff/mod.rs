//! ARFF, as Mulan and MEKA use it.

mod header;
mod mulan;
mod tokens;
mod write;

use std::path::Path;

use header::{Attribute, AttributeType, Header};
use mulan::NestedLabel;
use tokens::{Cursor, Dialect, Value, number};

use super::coding::{LabelStyle, TableCoder, label_word, require_finite};
use super::fault::{Fault, Parsed, refuse};
use super::lines::Lines;
use super::names::Names;
use super::plan::{LabelColumns, Plan, Role};
use super::{ReadOptions, ambiguity};
use crate::data::coding::units::{Notation, Unit};
use crate::data::{Categories, Column, MultiLabelData, Target, truth_of_word};
use crate::error::quoted;
use crate::numeric::sorted_set;
use crate::warning::Warning;

pub(super) use mulan::{LabelFile, require_nested_labels};
pub(super) use write::write;

pub(super) fn read(
    lines: &mut Lines<'_>,
    options: &ReadOptions,
    path: Option<&Path>,
) -> Parsed<MultiLabelData> {
    let header = Header::read(lines, &options.limits)?;
    let list = Vec::from_iter(header.attributes.iter().map(|it| it.name.as_str()));
    let names = Names::new(&list, options);
    names.select(&options.as_features, "as_features")?;
    let (labels, nested) = find_labels(&header, &names, path)?;
    let plan = Plan::new(&names, LabelColumns::Each(&labels), &mut |at| {
        let attribute = &header.attributes[at];
        match &attribute.kind {
            AttributeType::Numeric => Ok(Column::numeric(&attribute.name)),
            AttributeType::Nominal(values) => {
                Ok(Column::categorical(&attribute.name, values.clone()).declared())
            }
            AttributeType::Unusable(kind) => Err(Fault::new(format!(
                "{kind} attribute cannot be a feature: leave it out with the option `ignore`"
            ))
            .at_line(attribute.line)),
        }
    })?;
    let mut reader = RowReader::new(&header, &names, &plan)?;
    reader.line(&header.first_row, lines)?;
    while lines.advance()? {
        reader.line(lines.text(), lines)?;
    }
    let mut data = ambiguity::settle_rows(reader.coder.finish()?, options)?;
    for (column, _) in ambiguity::plain_ids_and_texts(&data, options, false, &|_| false)? {
        data.take_as_id(&column)?;
        data.warnings.push(Warning::IdentifierColumn { column });
    }
    let links = mulan::links(&nested, data.label_names().unwrap_or_default());
    Ok(data.declaring(&links, Vec::new())?)
}

/// The positions of the labels, by the options, else by the XML file, else by `-C`. The XML file also nests them.
fn find_labels(
    header: &Header,
    names: &Names<'_>,
    path: Option<&Path>,
) -> Parsed<(Vec<usize>, Vec<NestedLabel>)> {
    let flat = |positions| (positions, Vec::new());
    let options = names.options;
    if !options.labels.is_empty() || options.label_count.is_some() {
        return names.labels().map(flat);
    }
    if options.unlabelled || options.labels_in_training().is_some() {
        return Ok(flat(Vec::new()));
    }
    if let Some((xml, labels)) = mulan::find(options, path)? {
        let asker = format!("the label file {} names", xml.display());
        let mut positions = Vec::new();
        for label in &labels {
            positions.extend(names.require_in_training(&label.name, &asker)?);
        }
        return Ok((sorted_set(positions), labels));
    }
    match header.relation.labels(header.attributes.len())? {
        Some(_) if header.relation.was_rearranged() => Err(Fault::new(
            "a Weka filter may have moved the attributes since the relation's `-C` was written: name the labels \
             with the option `xml`, `labels` or `label_count`",
        )
        .at_line(header.relation.line)),
        Some(positions) => Ok(flat(positions.collect())),
        None if options.like.is_some() => Ok(flat(Vec::new())),
        None => refuse!(
            "nothing says which attributes are labels: there is no Mulan XML file beside the \
             data and no `-C` in the relation. Use the option `xml` or `labels`, or `label_count` \
             if they come first or last, or `unlabelled` if there are none"
        ),
    }
}

/// Reads the dense and sparse rows.
struct RowReader<'a> {
    attributes: &'a [Attribute],
    roles: &'a [Role],
    declared: Vec<Option<Categories<'a>>>,
    coder: TableCoder<'a>,
    style: LabelStyle,
    /// The attributes whose omission from a sparse row has an effect.
    implied: Vec<usize>,
    /// How many times a sparse row has been tried.
    sparse_readings: usize,
    /// For each attribute, the last of those that gave it a value.
    last_given: Vec<usize>,
    options: &'a ReadOptions,
}

impl Attribute {
    /// What a sparse row means by leaving this attribute out.
    fn omitted(&self) -> &str {
        match &self.kind {
            AttributeType::Nominal(values) => &values[0],
            AttributeType::Numeric | AttributeType::Unusable(_) => "0",
        }
    }

    fn require_binary(&self, options: &ReadOptions) -> Parsed<()> {
        let values = match &self.kind {
            AttributeType::Numeric => return Ok(()),
            AttributeType::Unusable(kind) => refuse!("{kind} attribute cannot be a label"),
            AttributeType::Nominal(values) => values.iter(),
        };
        let mut known = values.filter_map(|value| Some((value, label_number(value, options)?)));
        let count = known.clone().count();
        if count > 2 && !options.recodes_labels() {
            refuse!(
                "a label must be binary, but this one declares {count} values: leave it out with the option \
                 `ignore`, or say what they mean with `label_threshold`, `true_label`, `false_label` or `unknown_label`"
            );
        }
        let mut style = LabelStyle::default();
        known.try_for_each(|(value, number)| style.truth(value, number).map(drop))
    }
}

/// `None` if the label is unknown. Otherwise the number that the text stands for, if it stands for one.
fn label_number(text: &str, options: &ReadOptions) -> Option<Option<f64>> {
    let number = text.parse().ok().or_else(|| label_word(text));
    match options.named_truth(text, number) {
        Some(truth) => Some(Some(truth.into())),
        None if options.means_unknown(text, number) => None,
        None => Some(options.thresholded(text, number)),
    }
}

/// Whether coding this text would succeed and store nothing.
fn codes_as_zero(target: &Target<'_>, text: &str) -> bool {
    match &target.categories {
        None => text.parse() == Ok(0.0),
        Some(known) => target.column.one_hot().is_none() && known.find_text(text) == Some(0),
    }
}

impl<'a> RowReader<'a> {
    fn new(header: &'a Header, names: &'a Names<'a>, plan: &'a Plan) -> Parsed<Self> {
        let (attributes, options) = (&header.attributes[..], names.options);
        let coder = TableCoder::new(names, plan);
        let (mut declared, mut implied) = (Vec::new(), Vec::new());
        for (at, attribute) in attributes.iter().enumerate() {
            declared.push(match &attribute.kind {
                AttributeType::Nominal(values) => Some(Categories::new(values)),
                AttributeType::Numeric | AttributeType::Unusable(_) => None,
            });
            let has_effect = match plan.roles[at] {
                Role::Ignored => false,
                Role::RowName => true,
                Role::Feature(column) => {
                    !codes_as_zero(&coder.targets[column], attribute.omitted())
                }
                Role::Label(_) => {
                    let binary = attribute.require_binary(options);
                    binary.map_err(|it| it.at_line(attribute.line).in_column(&attribute.name))?;
                    // An omitted number is a 0, which must not stand beside a -1.
                    let omitted = label_number(attribute.omitted(), options);
                    declared[at].is_none() || matches!(omitted, None | Some(Some(1.0)))
                }
            };
            implied.extend(has_effect.then_some(at));
        }
        Ok(Self {
            attributes,
            roles: &plan.roles,
            declared,
            coder,
            style: LabelStyle::default(),
            implied,
            sparse_readings: 0,
            last_given: vec![0; attributes.len()],
            options,
        })
    }

    /// Reads a row as Weka does, or failing that as other programs write it.
    fn line(&mut self, text: &str, lines: &Lines<'_>) -> Parsed<()> {
        let mut cursor = Cursor::new(text);
        cursor.skip_commas();
        if cursor.peek().is_none() {
            return Ok(());
        }
        let weight = self.row(cursor, Dialect::Weka).or_else(|first| {
            self.coder.rows.restart_row();
            let second = self.row(Cursor::new(text), Dialect::Commas);
            let second = second.or_else(|fault| {
                self.coder.rows.restart_row();
                self.row(Cursor::new(text), Dialect::Spaces).or(Err(fault))
            });
            second.map_err(|second| if text.contains(',') { second } else { first })
        });
        (weight.and_then(|weight| self.coder.rows.end_row(weight, lines.bytes())))
            .map_err(|fault| fault.at_line(lines.number()))
    }

    /// Gives the row's weight.
    fn row(&mut self, mut cursor: Cursor<'_>, dialect: Dialect) -> Parsed<Option<f64>> {
        if cursor.eat(b'{') {
            self.sparse_cells(&mut cursor, dialect)?;
        } else {
            self.dense_cells(&mut cursor, dialect)?;
        }
        let weight = cursor.weight()?;
        cursor.require_end().map(|()| weight)
    }

    fn dense_cells(&mut self, cursor: &mut Cursor<'_>, dialect: Dialect) -> Parsed<()> {
        let expected = self.attributes.len();
        let mut values = Vec::with_capacity(expected);
        // A last comma is allowed.
        while !matches!(cursor.peek(), None | Some(b'{' | b'}')) {
            values.push(cursor.value(dialect)?);
            cursor.skip_separator(dialect);
        }
        let found = values.len();
        if found != expected {
            let cause = format!("the row has {found} values, but {expected} are expected");
            let first_lacking = &self.attributes[found.min(expected - 1)];
            return Err(Fault::new(cause).in_column(&first_lacking.name));
        }
        (values.iter().enumerate()).try_for_each(|(at, value)| self.cell(at, value))
    }

    fn sparse_cells(&mut self, cursor: &mut Cursor<'_>, dialect: Dialect) -> Parsed<()> {
        self.coder.rows.sparse = true;
        self.sparse_readings += 1;
        let row = self.sparse_readings;
        cursor.skip_commas();
        while !cursor.eat(b'}') {
            let at = self.sparse_index(cursor)?;
            if std::mem::replace(&mut self.last_given[at], row) == row {
                let fault = Fault::new(format!("the row gives index {at} twice"));
                return Err(fault.in_column(&self.attributes[at].name));
            }
            if dialect == Dialect::Weka {
                cursor.skip_commas();
            }
            self.cell(at, &cursor.value(dialect)?)?;
            cursor.skip_separator(dialect);
        }
        for position in 0..self.implied.len() {
            let (at, attributes) = (self.implied[position], self.attributes);
            if self.last_given[at] != row {
                self.cell(at, &Some(attributes[at].omitted().into()))?;
            }
        }
        Ok(())
    }

    fn sparse_index(&self, cursor: &mut Cursor<'_>) -> Parsed<usize> {
        if cursor.peek().is_none() {
            refuse!("the sparse row has no closing `}}`");
        }
        let text = cursor.value(Dialect::Spaces)?.unwrap_or("?".into());
        match text.parse() {
            Ok(at) if at < self.attributes.len() => Ok(at),
            _ => refuse!(
                "expected an attribute's index, from 0 to {}, found {}",
                self.attributes.len() - 1,
                quoted(&text)
            ),
        }
    }

    #[inline]
    fn cell(&mut self, at: usize, value: &Value<'_>) -> Parsed<()> {
        let stored = match (self.roles[at], value) {
            (Role::Ignored, _) => Ok(()),
            (Role::RowName, text) => self.coder.put_row_name(at, text.as_deref()),
            (Role::Label(label), None) => self.coder.rows.set_label(label, None),
            (Role::Feature(column), None) => self.coder.put_missing(column),
            (_, Some(text)) => self.known_cell(at, text),
        };
        stored.map_err(|fault| fault.in_column(&self.attributes[at].name))
    }

    #[inline]
    fn known_cell(&mut self, at: usize, text: &str) -> Parsed<()> {
        let declared = self.declared[at].as_ref();
        let is_declared = |known: &Categories<'_>| {
            let by_number = || known.find_number(text.parse().ok()?);
            known.find_text(text).or_else(by_number).is_some()
        };
        if !declared.map_or(!text.is_empty(), is_declared) {
            if text.is_empty() {
                refuse!("the value is empty: write `?` for a missing one");
            }
            let value = quoted(text);
            refuse!("the value {value} is not declared for this attribute");
        }
        match self.roles[at] {
            Role::Feature(column) => {
                let target = &self.coder.targets[column];
                if !matches!(target.column.unit(), Some(Unit::Plain)) {
                    return (self.coder)
                        .put_text(column, text, Notation::default(), || number(text));
                }
                // ARFF has its own way of writing numbers.
                let Some(value) = number(text).or_else(|| truth_of_word(text).map(f64::from))
                else {
                    refuse!("{} is not a number", quoted(text));
                };
                self.coder.rows.set_feature(target.start, value);
                require_finite(text, value)
            }
            Role::Label(label) => {
                let truth = match (label_number(text, self.options), declared) {
                    (None, _) => None,
                    (Some(number), Some(_)) => Some(number == Some(1.0)),
                    (Some(number), None) => Some(self.style.truth(text, number)?),
                };
                self.coder.rows.set_label(label, truth)
            }
            Role::Ignored | Role::RowName => Ok(()),
        }
    }
}
