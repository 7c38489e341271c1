//! Checking the sizes within a Parquet page that Apache's decoders take on trust. A false one would make them panic or abort.

use parquet::basic::Encoding;
use parquet::column::page::Page;

/// Whether the levels and the lengths of strings fit the page. `most_levels` are the column's greatest levels of repetition
/// and of definition.
pub(super) fn are_consistent(page: &Page, most_levels: [i16; 2]) -> bool {
    let count = u64::from(page.num_values());
    let Some(values) = values_of(page, most_levels) else {
        return false;
    };
    match page.encoding() {
        _ if page.is_dictionary_page() => count <= values.len() as u64,
        _ if values.is_empty() => true,
        Encoding::DELTA_LENGTH_BYTE_ARRAY => after_deltas(values, count).is_some(),
        // The lengths of the shared prefixes come before those of the rest.
        Encoding::DELTA_BYTE_ARRAY => after_deltas(values, count)
            .and_then(|rest| after_deltas(rest, count))
            .is_some(),
        _ => true,
    }
}

/// What follows the page's levels.
fn values_of(page: &Page, most_levels: [i16; 2]) -> Option<&[u8]> {
    let mut rest = &page.buffer()[..];
    match *page {
        Page::DictionaryPage { .. } => {}
        Page::DataPageV2 {
            rep_levels_byte_len: repetitions,
            def_levels_byte_len: definitions,
            ..
        } => {
            rest = rest
                .get(repetitions as usize..)?
                .get(definitions as usize..)?
        }
        Page::DataPage {
            rep_level_encoding,
            def_level_encoding,
            num_values,
            ..
        } => {
            for (most, encoding) in most_levels
                .into_iter()
                .zip([rep_level_encoding, def_level_encoding])
            {
                let length = match encoding {
                    _ if most <= 0 => 0,
                    Encoding::RLE => 4 + u64::from(u32::from_le_bytes(*rest.first_chunk()?)),
                    _ => (u64::from(num_values) * u64::from(most.ilog2() + 1)).div_ceil(8),
                };
                rest = rest.get(length.try_into().ok()?..)?;
            }
        }
    }
    Some(rest)
}

/// What follows a run of at most `most` integers in the encoding DELTA_BINARY_PACKED.
fn after_deltas(mut rest: &[u8], most: u64) -> Option<&[u8]> {
    let (block, miniblocks) = (varint(&mut rest)?, varint(&mut rest)?);
    let count = varint(&mut rest).filter(|&count| count <= most)?;
    let per_miniblock = block.checked_div(miniblocks).filter(|&count| count > 0)?;
    // The first value stands in the header, and each block starts with its least difference.
    varint(&mut rest)?;
    let mut left = count.saturating_sub(1);
    while left > 0 {
        varint(&mut rest)?;
        let widths;
        (widths, rest) = rest.split_at_checked(miniblocks.try_into().ok()?)?;
        for &width in widths {
            if left > 0 {
                let length = per_miniblock.checked_mul(width.into())? / 8;
                rest = rest.get(length.try_into().ok()?..)?;
                left = left.saturating_sub(per_miniblock);
            }
        }
    }
    Some(rest)
}

fn varint(rest: &mut &[u8]) -> Option<u64> {
    let length = rest.iter().take(10).position(|byte| byte & 0x80 == 0)? + 1;
    let digits = rest.split_off(..length)?.iter().rev();
    Some(digits.fold(0, |sum, byte| sum << 7 | u64::from(byte & 0x7F)))
}
