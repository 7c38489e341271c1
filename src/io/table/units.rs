//! Numbers that have a unit attached, and codes that only look so.

use super::cells::is_number;

/// The units that count even when they touch a whole number, where `3D` and `12B` are codes.
/// Those of more than one letter match in any case.
const KNOWN: &str = "Y y yo yr year mo month wk week d day h hr hour min sec ms g kg mg mcg µg lb oz m cm mm \
    km ft mi ml dl L cc kb mb gb tb hz khz mhz ghz kw kwh hp mah bpm mmhg kcal mph kmh km/h m/s mg/dl \
    mmol/l px sqft m2 m² ° °c °f";

/// The `12` and `kg` of `12 kg` or `12kg`. The unit may be any text.
pub(super) fn split(text: &str) -> Option<(&str, &str)> {
    let (amount, unit) = text.split_at(text.find(|c: char| c.is_alphabetic() || c == '°')?);
    is_number(amount.trim()).then_some((amount.trim(), unit))
}

fn singular(unit: &str) -> &str {
    unit.strip_suffix('s')
        .filter(|stem| stem.len() > 1)
        .unwrap_or(unit)
}

pub(super) fn are_same(first: &str, second: &str) -> bool {
    let (first, second) = (singular(first), singular(second));
    first == second || (first.len() > 1 && first.eq_ignore_ascii_case(second))
}

pub(super) fn is_known(amount: &str, unit: &str) -> bool {
    // Medical images give an age as three digits of days, weeks, months or years.
    let is_age = amount.len() == 3 && amount.starts_with('0') && ["D", "W", "M"].contains(&unit);
    is_age || KNOWN.split(' ').any(|known| are_same(known, unit))
}

/// Whether the form shows that any word after the number is a unit, as in `12 bar` and `1.5bar`.
pub(super) fn is_set_apart(text: &str, unit: &str) -> bool {
    let amount = &text[..text.len() - unit.len()];
    amount.contains([' ', '\u{A0}', '.', ',']) && !unit.contains(|c: char| c.is_ascii_digit())
}

/// Whether these categories are so many numbers with so few endings that they seem measurements.
pub(super) fn seem_measured(categories: &[String]) -> bool {
    const MANY: usize = 15;
    let mut endings = Vec::new();
    categories.len() >= MANY
        && categories.iter().all(|text| {
            split(text).is_some_and(|(_, unit)| {
                endings.extend((!endings.contains(&unit)).then_some(unit));
                endings.len() <= 2
            })
        })
}
