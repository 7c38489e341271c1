//! Deciding whether a file's numbers have a decimal point or a decimal comma.

use super::example::Example;
use super::grid::Grid;
use super::survey::Survey;
use super::tally::Tally;
use crate::data::coding::numerals::Decimal;
use crate::error::quoted;
use crate::io::ReadOptions;
use crate::io::fault::Parsed;
use crate::io::plan::Plan;

/// One mark holds for the whole file. The numeric features' cells show it, or else the delimiter.
pub(super) fn choose(
    survey: &Survey,
    grid: &Grid<'_>,
    plan: &Plan,
    options: &ReadOptions,
) -> Parsed<Decimal> {
    if let Some(mark) = options.decimal {
        return Ok(Decimal::of_mark(mark));
    }
    let numeric = || plan.numeric_columns();
    let first = |kind: fn(&Tally) -> Option<&Example>| {
        numeric().find_map(|at| Some((kind(&survey.tallies[at])?, grid.names[at])))
    };
    match (
        first(|it| it.point.as_deref()),
        first(|it| it.comma.as_deref()),
    ) {
        (Some(_), None) => return Ok(Decimal::Point),
        (None, Some(_)) => return Ok(Decimal::Comma),
        (None, None) => {}
        (Some((point, other)), Some((comma, column))) => {
            let cause = format!(
                "has a decimal comma, but {} on line {}, column {}, has a decimal point: write \
                 all numbers one way, or use the option `decimal` or `categorical`",
                quoted(&point.text),
                point.line,
                quoted(other)
            );
            return Err(comma.fault(&cause).in_column(column));
        }
    }
    let unusual = match grid.usual_decimal {
        Decimal::Comma => '.',
        Decimal::Point => ',',
    };
    for at in numeric() {
        if let Some(either) = &survey.tallies[at].either
            && either.text.contains(unusual)
        {
            let cause = format!(
                "is ambiguous, as its `{unusual}` may mark decimals or thousands: set the option \
                 `decimal` to `.` or `,`"
            );
            return Err(either.fault(&cause).in_column(grid.names[at]));
        }
    }
    Ok(grid.usual_decimal)
}
