//! What a column's numbers measure, and telling numbers with a unit from codes that only look so.

use std::fmt;

use super::categories::truth_of_word;
#[cfg(any(feature = "io", feature = "persist"))]
use super::dates;
use super::numerals::{Decimal, is_number, number, symbol};
use crate::error::quoted;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unit {
    Plain,
    /// A word, a currency sign or `%`. A percentage is held as a fraction.
    Named(Box<str>),
    /// Days since 1970. `day_first` is how the training file wrote `1/2/2021`, if it showed that.
    Date {
        day_first: Option<bool>,
    },
    /// Hours since midnight.
    Time,
}

/// What a file as a whole shows of how its cells are written.
#[derive(Clone, Copy, Default)]
pub(crate) struct Notation {
    pub(crate) decimal: Decimal,
    pub(crate) day_first: Option<bool>,
}

impl Unit {
    /// Whether numbers in the unit `given` mean the same in this one. A bare 5.8 may be 5.8% or 580%.
    pub(crate) fn takes(&self, given: &Self) -> bool {
        match (self, given) {
            (Self::Named(ours), Self::Named(theirs)) => are_same(ours, theirs),
            (Self::Named(ours), Self::Plain) => &**ours != "%",
            (Self::Date { .. }, Self::Date { .. }) => true,
            _ => self == given,
        }
    }

    /// The number in a cell, or why it is no number in this unit. `takes_any` is for a model that did not record its units.
    #[inline]
    pub(crate) fn read(
        &self,
        text: &str,
        notation: Notation,
        takes_any: bool,
    ) -> Result<f64, String> {
        let refusal = |cause: &str| format!("{} {cause}", quoted(text));
        match self {
            #[cfg(any(feature = "io", feature = "persist"))]
            Self::Date { day_first } => {
                let order = notation.day_first.or(*day_first);
                return match (order, dates::days(text)) {
                    (Some(true), [Some(days), _]) | (Some(false), [_, Some(days)]) => Ok(days),
                    (None, [Some(a), Some(b)]) if a != b => Err(refusal(
                        "may have its day or its month first: write it as in 2021-03-01",
                    )),
                    (None, [Some(days), _] | [_, Some(days)]) => Ok(days),
                    _ => Err(refusal(
                        "is not a date like the others: write it as in 2021-03-01",
                    )),
                };
            }
            #[cfg(any(feature = "io", feature = "persist"))]
            Self::Time => {
                return dates::hours(text)
                    .ok_or_else(|| refusal("is not a time of day, such as 14:30"));
            }
            _ => {}
        }
        let with_word = || {
            let (amount, unit) = split(text).filter(|&(amount, unit)| {
                is_known(amount, unit) || is_set_apart(text, unit) || *self != Self::Plain
            })?;
            Some((number(amount, notation.decimal)?, unit))
        };
        let (value, unit) = (number(text, notation.decimal).map(|value| (value, symbol(text))))
            .or_else(with_word)
            .or_else(|| Some((truth_of_word(text)?.into(), "")))
            .ok_or_else(|| refusal("is not a number"))?;
        let given = match unit {
            "" => Self::Plain,
            _ => Self::Named(unit.into()),
        };
        match takes_any || self.takes(&given) || (value == 0.0 && given == Self::Plain) {
            true => Ok(value),
            false => Err(refusal(&format!(
                "has {given}, but in training this column had {self}: convert it"
            ))),
        }
    }

    /// What the numbers that a model holds count, for a reader.
    #[cfg(feature = "plot")]
    pub(crate) fn scale(&self) -> Option<&str> {
        match self {
            Self::Plain => None,
            Self::Named(unit) if &**unit == "%" => Some("as a fraction"),
            Self::Named(unit) => Some(unit),
            Self::Date { .. } => Some("days since 1970"),
            Self::Time => Some("hours since midnight"),
        }
    }

    /// A cell that [`Self::read`] reads as `value`. `None` if the bare number will do.
    #[cfg(feature = "io")]
    pub(crate) fn written(&self, value: f64) -> Option<String> {
        match self {
            Self::Plain => None,
            Self::Date { .. } => dates::date_text(value),
            Self::Time => dates::time_text(value),
            Self::Named(unit) if &**unit == "%" => {
                // Multiplying would round.
                let scientific = format!("{value:e}");
                let (digits, power) = scientific.split_once('e')?;
                let shifted = format!("{digits}e{}", power.parse::<i32>().ok()? + 2);
                Some(format!("{}%", shifted.parse::<f64>().ok()?))
            }
            Self::Named(unit) => Some(format!("{value} {unit}")),
        }
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain => f.write_str("no unit"),
            Self::Named(unit) => write!(f, "the unit {}", quoted(unit)),
            Self::Date { .. } => f.write_str("dates"),
            Self::Time => f.write_str("times of day"),
        }
    }
}

/// The units that count even when they touch a whole number, where `3D` and `12B` are codes.
/// Those of more than one letter match in any case.
const KNOWN: &str = "Y y yo yr year mo month wk week d day h hr hour min sec ms g kg mg mcg µg lb oz m cm mm \
    km ft mi ml dl L cc kb mb gb tb hz khz mhz ghz kw kwh hp mah bpm mmhg kcal mph kmh km/h m/s mg/dl \
    mmol/l px sqft m2 m² ° °c °f";

/// The `12` and `kg` of `12 kg` or `12kg`. The unit may be any text.
pub(crate) fn split(text: &str) -> Option<(&str, &str)> {
    let (amount, unit) = text.split_at(text.find(|c: char| c.is_alphabetic() || c == '°')?);
    is_number(amount.trim()).then_some((amount.trim(), unit))
}

fn singular(unit: &str) -> &str {
    unit.strip_suffix('s')
        .filter(|stem| stem.len() > 1)
        .unwrap_or(unit)
}

pub(crate) fn are_same(first: &str, second: &str) -> bool {
    let (first, second) = (singular(first), singular(second));
    first == second || (first.len() > 1 && first.eq_ignore_ascii_case(second))
}

pub(crate) fn is_known(amount: &str, unit: &str) -> bool {
    // Medical images give an age as three digits of days, weeks, months or years.
    let is_age = amount.len() == 3 && amount.starts_with('0') && ["D", "W", "M"].contains(&unit);
    is_age || KNOWN.split(' ').any(|known| are_same(known, unit))
}

/// Whether the form shows that any word after the number is a unit, as in `12 bar` and `1.5bar`.
pub(crate) fn is_set_apart(text: &str, unit: &str) -> bool {
    let amount = &text[..text.len() - unit.len()];
    amount.contains([' ', '\u{A0}', '.', ',']) && !unit.contains(|c: char| c.is_ascii_digit())
}

/// Whether these categories are so many numbers with so few endings that they seem measurements.
pub(crate) fn seem_measured(categories: &[impl AsRef<str>]) -> bool {
    const MANY: usize = 15;
    let mut endings: Vec<&str> = Vec::new();
    categories.len() >= MANY
        && categories.iter().all(|text| {
            split(text.as_ref()).is_some_and(|(_, unit)| {
                let is_new = !endings.iter().any(|known| are_same(known, unit));
                endings.extend(is_new.then_some(unit));
                endings.len() <= 2
            })
        })
}
