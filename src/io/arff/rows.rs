//! The dense and sparse rows of an ARFF file.

use super::header::{Attribute, Header, Kind};
use super::tokens::{Cursor, Spaces, Value};
use crate::data::{Categories, MultiLabelData};
use crate::error::quoted;
use crate::io::ReadOptions;
use crate::io::assemble::Rows;
use crate::io::coding::{Coder, LabelStyle, label_word};
use crate::io::fault::{Fault, Parsed, refuse};
use crate::io::lines::Lines;
use crate::io::plan::{Plan, Role, finish_table};

pub(super) fn read(
    lines: &mut Lines<'_>,
    header: &Header,
    plan: &Plan,
    options: &ReadOptions,
) -> Parsed<MultiLabelData> {
    let mut reader = RowReader::new(header, plan, options)?;
    while lines.advance()? {
        let mut cursor = Cursor::new(lines.text());
        if cursor.peek().is_some() {
            let row = reader.row(cursor, lines.bytes());
            row.map_err(|fault| fault.at_line(lines.number()))?;
        }
    }
    finish_table(reader.rows, plan.layout(), &reader.coders, options)
}

struct RowReader<'a> {
    attributes: &'a [Attribute],
    roles: &'a [Role],
    declared: Vec<Option<Categories<'a>>>,
    coders: Vec<Coder<'a>>,
    style: LabelStyle,
    /// The attributes whose omission from a sparse row has an effect.
    implied: Vec<usize>,
    /// For each attribute, the last sparse row that gave it a value.
    last_given: Vec<Option<usize>>,
    rows: Rows,
}

impl Attribute {
    /// What a sparse row means by leaving this attribute out.
    fn omitted(&self) -> &str {
        match &self.kind {
            Kind::Nominal(values) => &values[0],
            Kind::Numeric | Kind::Text(_) => "0",
        }
    }

    fn require_binary(&self) -> Parsed<()> {
        match &self.kind {
            Kind::Numeric => Ok(()),
            Kind::Text(kind) => refuse!("a {kind} attribute cannot be a label"),
            Kind::Nominal(values) if values.len() > 2 => refuse!(
                "a label must be binary, but this one declares {} values: recode it, or leave \
                 it out with the option `ignore`",
                values.len()
            ),
            Kind::Nominal(values) => {
                let mut style = LabelStyle::default();
                let check = |value: &String| style.truth(value, label_number(value)).map(drop);
                values.iter().try_for_each(check)
            }
        }
    }
}

fn label_number(text: &str) -> Option<f64> {
    text.parse().ok().or_else(|| label_word(text))
}

impl<'a> RowReader<'a> {
    fn new(header: &'a Header, plan: &'a Plan, options: &ReadOptions) -> Parsed<Self> {
        let (attributes, coders) = (&header.attributes[..], plan.coders());
        let mut implied = Vec::new();
        for (at, attribute) in attributes.iter().enumerate() {
            let is_nominal = matches!(attribute.kind, Kind::Nominal(_));
            let has_effect = match plan.roles[at] {
                Role::Ignored => false,
                Role::Feature(column) => !coders[column].codes_as_zero(attribute.omitted()),
                Role::Label(_) => {
                    let binary = attribute.require_binary();
                    binary.map_err(|it| it.at_line(attribute.line).in_column(&attribute.name))?;
                    // An omitted number is a 0, which must not stand beside a -1.
                    !is_nominal || label_number(attribute.omitted()) == Some(1.0)
                }
            };
            implied.extend(has_effect.then_some(at));
        }
        let declared = |attribute: &'a Attribute| match &attribute.kind {
            Kind::Nominal(values) => Some(Categories::new(values)),
            Kind::Numeric | Kind::Text(_) => None,
        };
        Ok(Self {
            attributes,
            roles: &plan.roles,
            declared: attributes.iter().map(declared).collect(),
            coders,
            style: LabelStyle::default(),
            implied,
            last_given: vec![None; attributes.len()],
            rows: Rows::new(plan.label_names.len(), options.limits),
        })
    }

    fn row(&mut self, mut cursor: Cursor<'_>, bytes: usize) -> Parsed<()> {
        if cursor.eat(b'{') {
            self.sparse_cells(&mut cursor)?;
            cursor.eat(b',');
        } else {
            self.dense_cells(&mut cursor)?;
        }
        let weight = cursor.eat(b'{').then(|| weight(&mut cursor)).transpose()?;
        cursor.require_end()?;
        self.rows.end_row(weight, bytes)
    }

    fn dense_cells(&mut self, cursor: &mut Cursor<'_>) -> Parsed<()> {
        let (expected, mut again) = (self.attributes.len(), *cursor);
        let mut values = Vec::with_capacity(expected);
        cursor.list(Spaces::Join, &mut values)?;
        let found = values.len();
        if found < expected && again.list(Spaces::Separate, &mut values).is_ok() {
            *cursor = again;
        }
        if values.len() != expected || (found < expected && found > 1) {
            let cause = format!("the row has {found} values, but {expected} are expected");
            let first_lacking = &self.attributes[found.min(expected - 1)];
            return Err(Fault::new(cause).in_column(&first_lacking.name));
        }
        (values.iter().enumerate()).try_for_each(|(at, value)| self.cell(at, value))
    }

    fn sparse_cells(&mut self, cursor: &mut Cursor<'_>) -> Parsed<()> {
        self.rows.sparse = true;
        let row = Some(self.rows.len());
        while !cursor.eat(b'}') {
            let at = self.sparse_index(cursor)?;
            if std::mem::replace(&mut self.last_given[at], row) == row {
                let fault = Fault::new(format!("the row gives index {at} twice"));
                return Err(fault.in_column(&self.attributes[at].name));
            }
            self.cell(at, &cursor.value(Spaces::Join)?)?;
            cursor.eat(b',');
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
        let text = cursor.value(Spaces::Separate)?.unwrap_or("?".into());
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
                self.coders[column].put(text, || text.parse().ok(), &mut self.rows)
            }
            Role::Label(label) => {
                let truth = match declared {
                    Some(_) => label_number(text) == Some(1.0),
                    None => self.style.truth(text, label_number(text))?,
                };
                self.rows.set_label(label, Some(truth))
            }
            Role::Ignored => Ok(()),
        }
    }
}

/// Reads from after the `{` of a row's `{2.5}`.
fn weight(cursor: &mut Cursor<'_>) -> Parsed<f64> {
    let text = cursor.value(Spaces::Join)?.unwrap_or("?".into());
    match text.parse::<f64>() {
        Ok(weight) if weight.is_finite() && weight >= 0.0 && cursor.eat(b'}') => Ok(weight),
        _ => refuse!(
            "a row's weight is a number from 0 up in braces, as in `{{2.5}}`, but found {}",
            quoted(&text)
        ),
    }
}
