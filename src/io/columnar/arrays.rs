//! The value in a row of an Arrow array, whatever the array's type.

use std::fmt::Write;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType, downcast_integer_array, downcast_run_array};
use arrow_buffer::ArrowNativeType;
use arrow_schema::{DataType, TimeUnit};

use crate::io::Limit;
use crate::io::fault::{Fault, Parsed};
use crate::io::limits::Limits;
use crate::io::table::{Cell, Value};

/// The size of one cell so far. A list can refer to the same items any number of times, so it is limited as a line is.
pub(super) struct Budget<'a> {
    limits: &'a Limits,
    bytes: usize,
}

impl<'a> Budget<'a> {
    pub(super) fn new(limits: &'a Limits) -> Self {
        Self { limits, bytes: 0 }
    }

    fn spend(&mut self, bytes: usize) -> Parsed<()> {
        self.bytes = self.bytes.saturating_add(bytes);
        self.limits.check(Limit::LineBytes, self.bytes)
    }
}

/// Gives the value in a row.
type Getter<'a> = Box<dyn Fn(usize, &mut Budget<'_>) -> Parsed<Value<'a>> + 'a>;

/// The type of a list's items.
pub(super) fn item_type(kind: &DataType) -> Option<&DataType> {
    use DataType::*;
    match kind {
        List(item)
        | LargeList(item)
        | ListView(item)
        | LargeListView(item)
        | FixedSizeList(item, _) => Some(item.data_type()),
        _ => None,
    }
}

/// Refuses a type that [`getter`] has no values for, before any is decoded.
pub(super) fn require_readable(kind: &DataType) -> Parsed<()> {
    use DataType::*;
    match kind {
        Struct(fields) => (fields.iter()).try_for_each(|it| require_readable(it.data_type())),
        Map(inner, _) | RunEndEncoded(_, inner) => require_readable(inner.data_type()),
        Dictionary(_, values) => require_readable(values),
        FixedSizeBinary(UUID_BYTES) => Ok(()),
        FixedSizeBinary(_) | Interval(_) | Union(..) => Err(unreadable(kind)),
        _ => item_type(kind).map_or(Ok(()), require_readable),
    }
}

const UUID_BYTES: i32 = 16;

fn unreadable(kind: impl std::fmt::Display) -> Fault {
    Fault::new(format!(
        "this column holds {kind}, which cannot be read: leave it out with the option `ignore`"
    ))
}

pub(super) fn getter(array: &dyn Array) -> Parsed<Getter<'_>> {
    let get = values(array)?;
    Ok(match array.nulls().filter(|it| it.null_count() > 0) {
        None => get,
        Some(nulls) => Box::new(move |row, budget| match nulls.is_null(row) {
            true => Ok(Value::NULL),
            false => get(row, budget),
        }),
    })
}

/// For the rows that are not null.
fn values(array: &dyn Array) -> Parsed<Getter<'_>> {
    use DataType::*;
    let number = |number: f64| Value::Cell(Cell::Number(number));
    Ok(match array.data_type() {
        Null => Box::new(|_, _| Ok(Value::NULL)),
        Boolean => {
            let truths = array.as_boolean();
            Box::new(|row, _| Ok(Value::Cell(Cell::Truth(truths.value(row)))))
        }
        Float64 => primitive::<Float64Type>(array, number),
        Float32 => primitive::<Float32Type>(array, |it| Value::Cell(Cell::Single(it))),
        Float16 => primitive::<Float16Type>(array, |it| Value::Cell(Cell::Single(it.into()))),
        Decimal32(_, scale) => decimal::<Decimal32Type>(array, *scale),
        Decimal64(_, scale) => decimal::<Decimal64Type>(array, *scale),
        Decimal128(_, scale) => decimal::<Decimal128Type>(array, *scale),
        Decimal256(_, scale) => decimal::<Decimal256Type>(array, *scale),
        Date32 => primitive::<Date32Type>(array, |days| Value::Cell(Cell::Date(days.into()))),
        // A timestamp with a zone is stored in UTC.
        Date64 => seconds(array, TimeUnit::Millisecond, |it| Cell::Date(it / 86_400.0)),
        Timestamp(unit, _) => seconds(array, *unit, |it| Cell::Date(it / 86_400.0)),
        Time32(unit) | Time64(unit) => seconds(array, *unit, |it| Cell::Time(it / 3600.0)),
        Duration(unit) => seconds(array, *unit, |it| Cell::Number(it / 3600.0)),
        Utf8 => text(move |row| Ok(array.as_string::<i32>().value(row))),
        LargeUtf8 => text(move |row| Ok(array.as_string::<i64>().value(row))),
        Utf8View => {
            let strings = array.as_string_view();
            text(|row| Ok(strings.value(row)))
        }
        // Older writers do not mark their strings as such.
        Binary => text(move |row| utf8(array.as_binary::<i32>().value(row))),
        LargeBinary => text(move |row| utf8(array.as_binary::<i64>().value(row))),
        BinaryView => text(move |row| utf8(array.as_binary_view().value(row))),
        FixedSizeBinary(UUID_BYTES) => {
            let ids = array.as_fixed_size_binary();
            Box::new(|row, _| Ok(Value::Written(uuid(ids.value(row)))))
        }
        List(_) => {
            let lists = array.as_list::<i32>();
            list(lists.values(), |row| between(lists.value_offsets(), row))?
        }
        LargeList(_) => {
            let lists = array.as_list::<i64>();
            list(lists.values(), |row| between(lists.value_offsets(), row))?
        }
        ListView(_) => {
            let lists = array.as_list_view::<i32>();
            list(lists.values(), |row| {
                span(lists.value_offset(row), lists.value_size(row))
            })?
        }
        LargeListView(_) => {
            let lists = array.as_list_view::<i64>();
            list(lists.values(), |row| {
                span(lists.value_offset(row), lists.value_size(row))
            })?
        }
        FixedSizeList(_, length) => {
            let length = length.as_usize();
            let items = array.as_fixed_size_list().values();
            list(items, move |row| row * length..(row + 1) * length)?
        }
        Struct(fields) => {
            let arrays = array.as_struct().columns().iter();
            let parts = arrays.map(|it| getter(it)).collect::<Parsed<Vec<_>>>()?;
            Box::new(move |row, budget| {
                let mut entries = Vec::new();
                for (field, get) in fields.iter().zip(&parts) {
                    budget.spend(ITEM_BYTES + field.name().len())?;
                    entries.push((field.name().into(), get(row, budget)?));
                }
                Ok(Value::Object(entries))
            })
        }
        Map(..) => {
            let maps = array.as_map();
            let (keys, values) = (getter(maps.keys())?, getter(maps.values())?);
            Box::new(move |row, budget| {
                let mut entries = Vec::new();
                for at in between(maps.value_offsets(), row) {
                    budget.spend(2 * ITEM_BYTES)?;
                    let key = match keys(at, budget)? {
                        Value::Cell(cell) => cell.text(),
                        Value::Written(text) => text.into(),
                        _ => return Err(unreadable("maps whose keys are lists")),
                    };
                    entries.push((key, values(at, budget)?));
                }
                Ok(Value::Object(entries))
            })
        }
        Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            if dictionary.values().is_empty() {
                return Ok(Box::new(|_, _| Ok(Value::NULL)));
            }
            let (keys, get) = (dictionary.normalized_keys(), getter(dictionary.values())?);
            Box::new(move |row, budget| get(keys[row], budget))
        }
        RunEndEncoded(..) => downcast_run_array!(
            array => {
                let get = getter(array.values())?;
                Box::new(move |row, budget: &mut Budget<'_>| get(array.get_physical_index(row), budget))
            },
            kind => return Err(unreadable(kind))
        ),
        _ => downcast_integer_array!(
            array => Box::new(|row, _: &mut Budget<'_>| Ok(Value::of_integer(array.value(row).into()))),
            kind => return Err(unreadable(kind))
        ),
    })
}

fn primitive<'a, T: ArrowPrimitiveType>(
    array: &'a dyn Array,
    value: impl Fn(T::Native) -> Value<'a> + 'a,
) -> Getter<'a> {
    let numbers = array.as_primitive::<T>().values();
    Box::new(move |row, _| Ok(value(numbers[row])))
}

/// Parsing gives the number that the same digits give in a text file. A whole one may be a long id.
fn decimal<T: DecimalType<Native: std::fmt::Display>>(array: &dyn Array, scale: i8) -> Getter<'_> {
    primitive::<T>(array, move |digits| match digits.to_string() {
        digits if scale == 0 => digits
            .parse()
            .map_or(Value::Written(digits), Value::of_integer),
        digits => {
            let number = format!("{digits}e{}", -i16::from(scale)).parse();
            Value::Cell(number.map_or(Cell::Null, Cell::Number))
        }
    })
}

/// For any array that counts in a unit of time. `cell` takes the seconds.
fn seconds<'a>(array: &'a dyn Array, unit: TimeUnit, cell: fn(f64) -> Cell<'a>) -> Getter<'a> {
    let per_second: i64 = match unit {
        TimeUnit::Second => 1,
        TimeUnit::Millisecond => 1_000,
        TimeUnit::Microsecond => 1_000_000,
        TimeUnit::Nanosecond => 1_000_000_000,
    };
    let (data, is_narrow) = (
        array.to_data(),
        matches!(array.data_type(), DataType::Time32(_)),
    );
    Box::new(move |row, _| {
        let count = match is_narrow {
            true => data.buffer::<i32>(0)[row].into(),
            false => data.buffer::<i64>(0)[row],
        };
        let fraction = count.rem_euclid(per_second) as f64 / per_second as f64;
        Ok(Value::Cell(cell(
            count.div_euclid(per_second) as f64 + fraction,
        )))
    })
}

fn text<'a>(get: impl Fn(usize) -> Parsed<&'a str> + 'a) -> Getter<'a> {
    Box::new(move |row, budget| {
        let text = get(row)?;
        budget.spend(text.len())?;
        Ok(Value::of_text(text))
    })
}

fn utf8(bytes: &[u8]) -> Parsed<&str> {
    std::str::from_utf8(bytes).map_err(|_| unreadable("bytes that are not UTF-8 text"))
}

fn uuid(bytes: &[u8]) -> String {
    let mut text = String::new();
    for (at, byte) in bytes.iter().enumerate() {
        let hyphen = if [4, 6, 8, 10].contains(&at) { "-" } else { "" };
        _ = write!(text, "{hyphen}{byte:02x}");
    }
    text
}

/// What an item of a list counts as, beside its text.
const ITEM_BYTES: usize = 16;

fn between(offsets: &[impl ArrowNativeType], row: usize) -> Range<usize> {
    offsets[row].as_usize()..offsets[row + 1].as_usize()
}

fn span<T: ArrowNativeType>(start: T, length: T) -> Range<usize> {
    start.as_usize()..start.as_usize() + length.as_usize()
}

/// `places` gives those of a row's items.
fn list<'a>(
    items: &'a dyn Array,
    places: impl Fn(usize) -> Range<usize> + 'a,
) -> Parsed<Getter<'a>> {
    let get = getter(items)?;
    Ok(Box::new(move |row, budget| {
        let places = places(row);
        budget.spend(places.len().saturating_mul(ITEM_BYTES))?;
        let mut items = Vec::with_capacity(places.len());
        for at in places {
            items.push(get(at, budget)?);
        }
        Ok(Value::List(items))
    }))
}
