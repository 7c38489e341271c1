//! The dense and sparse rows of an ARFF file.

use super::header::{Attribute, Header, Kind};
use super::tokens::{Cursor, Dialect, Value, number};
use crate::data::{Categories, MultiLabelData};
use crate::error::quoted;
use crate::io::ReadOptions;
use crate::io::assemble::Rows;
use crate::io::coding::{Coder, LabelStyle, label_word};
use crate::io::fault::{Fault, Parsed, refuse};
use crate::io::lines::Lines;
use crate::io::plan::{Plan, Role, finish_table};
use crate::io::row_names::RowNameColumns;

pub(super) fn read(
    lines: &mut Lines<'_>,
    header: &Header,
    plan: &Plan,
    options: &ReadOptions,
) -> Parsed<MultiLabelData> {
    let mut reader = RowReader::new(header, plan, options)?;
    reader.line(&header.first_row, lines)?;
    while lines.advance()? {
        reader.line(lines.text(), lines)?;
    }
    finish_table(
        reader.rows,
        plan.layout(),
        &reader.coders,
        reader.row_names,
        options,
    )
}

struct RowReader<'a> {
    attributes: &'a [Attribute],
    roles: &'a [Role],
    declared: Vec<Option<Categories<'a>>>,
    coders: Vec<Coder<'a>>,
    style: LabelStyle,
    /// The attributes whose omission from a sparse row has an effect.
    implied: Vec<usize>,
    /// How many times a sparse row has been tried.
    sparse_readings: usize,
    /// For each attribute, the last of those that gave it a value.
    last_given: Vec<usize>,
    options: &'a ReadOptions,
    row_names: RowNameColumns,
    rows: Rows,
}

impl Attribute {
    /// What a sparse row means by leaving this attribute out.
    fn omitted(&self) -> &str {
        match &self.kind {
            Kind::Nominal(values) => &values[0],
            Kind::Numeric | Kind::Unusable(_) => "0",
        }
    }

    fn require_binary(&self, options: &ReadOptions) -> Parsed<()> {
        let values = match &self.kind {
            Kind::Numeric => return Ok(()),
            Kind::Unusable(kind) => refuse!("{kind} attribute cannot be a label"),
            Kind::Nominal(values) => values.iter(),
        };
        let mut known = values.filter(|value| !options.means_unknown(value, label_number(value)));
        let count = known.clone().count();
        if count > 2 {
            refuse!(
                "a label must be binary, but this one declares {count} values: recode it, leave it \
                 out with the option `ignore`, or name a value that means unknown with \
                 `unknown_label`"
            );
        }
        let mut style = LabelStyle::default();
        known.try_for_each(|value| style.truth(value, label_number(value)).map(drop))
    }
}

fn label_number(text: &str) -> Option<f64> {
    text.parse().ok().or_else(|| label_word(text))
}

impl<'a> RowReader<'a> {
    fn new(header: &'a Header, plan: &'a Plan, options: &'a ReadOptions) -> Parsed<Self> {
        let (attributes, coders) = (&header.attributes[..], plan.coders(options));
        let mut implied = Vec::new();
        for (at, attribute) in attributes.iter().enumerate() {
            let is_nominal = matches!(attribute.kind, Kind::Nominal(_));
            let has_effect = match plan.roles[at] {
                Role::Ignored => false,
                Role::RowName => true,
                Role::Feature(column) => !coders[column].codes_as_zero(attribute.omitted()),
                Role::Label(_) => {
                    let binary = attribute.require_binary(options);
                    binary.map_err(|it| it.at_line(attribute.line).in_column(&attribute.name))?;
                    // An omitted number is a 0, which must not stand beside a -1.
                    let (text, number) = (attribute.omitted(), label_number(attribute.omitted()));
                    !is_nominal || number == Some(1.0) || options.means_unknown(text, number)
                }
            };
            implied.extend(has_effect.then_some(at));
        }
        let declared = |attribute: &'a Attribute| match &attribute.kind {
            Kind::Nominal(values) => Some(Categories::new(values)),
            Kind::Numeric | Kind::Unusable(_) => None,
        };
        Ok(Self {
            attributes,
            roles: &plan.roles,
            declared: attributes.iter().map(declared).collect(),
            coders,
            style: LabelStyle::default(),
            implied,
            sparse_readings: 0,
            last_given: vec![0; attributes.len()],
            options,
            row_names: plan.row_names.clone(),
            rows: Rows::new(plan.label_names.len(), options.limits),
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
            self.rows.restart_row();
            let second = self.row(Cursor::new(text), Dialect::Commas);
            let second = second.or_else(|fault| {
                self.rows.restart_row();
                self.row(Cursor::new(text), Dialect::Spaces).or(Err(fault))
            });
            second.map_err(|second| if text.contains(',') { second } else { first })
        });
        (weight.and_then(|weight| self.rows.end_row(weight, lines.bytes())))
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
        cursor.list(dialect, &mut values)?;
        let found = values.len();
        if found != expected {
            let cause = format!("the row has {found} values, but {expected} are expected");
            let first_lacking = &self.attributes[found.min(expected - 1)];
            return Err(Fault::new(cause).in_column(&first_lacking.name));
        }
        (values.iter().enumerate()).try_for_each(|(at, value)| self.cell(at, value))
    }

    fn sparse_cells(&mut self, cursor: &mut Cursor<'_>, dialect: Dialect) -> Parsed<()> {
        self.rows.sparse = true;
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
            (Role::RowName, text) => self.row_names.set(self.rows.len(), at, text.as_deref()),
            (Role::Label(label), None) => self.rows.set_label(label, None),
            (Role::Feature(column), None) => {
                self.coders[column].put_missing(&mut self.rows);
                Ok(())
            }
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
            match text {
                "" => refuse!("the value is empty: write `?` for a missing one"),
                _ => refuse!(
                    "the value {} is not declared for this attribute",
                    quoted(text)
                ),
            }
        }
        match self.roles[at] {
            Role::Feature(column) => {
                self.coders[column].put_plain(text, number(text), &mut self.rows)
            }
            Role::Label(label) => {
                let number = label_number(text);
                let truth = match declared {
                    _ if self.options.means_unknown(text, number) => None,
                    Some(_) => Some(number == Some(1.0)),
                    None => Some(self.style.truth(text, number)?),
                };
                self.rows.set_label(label, truth)
            }
            Role::Ignored | Role::RowName => Ok(()),
        }
    }
}
