//! What the relation's name says of the labels: MEKA's `-C`, and the Weka filters applied since.

use std::ops::Range;

use crate::error::quoted;
use crate::io::fault::{Fault, Parsed};

/// The attribute filters that leave each attribute in its place. Any other may make `-C` stale.
const IN_PLACE: &str = "AddNoise AddValues AllFilter Center ChangeDateFormat DateToNumeric Discretize \
    MathExpression MergeInfrequentNominalValues MergeManyValues MergeNominalValues MergeTwoValues \
    MultiFilter NominalToString Normalize NumericCleaner NumericToBinary NumericToNominal \
    NumericTransform OrdinalToNumeric RenameAttribute RenameNominalValues ReplaceMissingValues \
    ReplaceMissingWithUserConstant ReplaceWithMissingValue SortLabels Standardize StringToNominal \
    SwapValues";

#[derive(Default)]
pub(super) struct Relation {
    pub(super) name: String,
    pub(super) line: usize,
}

impl Relation {
    /// The attributes, of `total`, that `-C n` (the first n) or `-C -n` (the last n) makes labels.
    pub(super) fn labels(&self, total: usize) -> Parsed<Option<Range<usize>>> {
        let Some(value) = self.option("-C").or_else(|| self.option("-c")) else {
            return Ok(None);
        };
        // Weka's filters append their names with no space between.
        let unsigned = value.strip_prefix('-').unwrap_or(value);
        let digits = unsigned.split(['-', '_']).next().unwrap_or_default();
        match digits.parse::<usize>() {
            Ok(count) if (1..=total).contains(&count) => Ok(Some(match value.starts_with('-') {
                true => total - count..total,
                false => 0..count,
            })),
            _ => Err(Fault::new(format!(
                "`-C` is followed by {}, which is no count of labels among {total} attributes{}: \
                 correct it, or use the option `xml`, `labels` or `label_count`",
                quoted(value),
                if self.was_rearranged() {
                    ", perhaps since a Weka filter removed some"
                } else {
                    ""
                }
            ))
            .at_line(self.line)),
        }
    }

    fn option(&self, flag: &str) -> Option<&str> {
        let mut words = (self.name.split([' ', '\t', ':'])).filter(|word| !word.is_empty());
        let attached = words.find_map(|word| {
            (word.strip_prefix(flag)).filter(|attached| !attached.starts_with(char::is_alphabetic))
        })?;
        let value = Some(attached).filter(|it| !it.is_empty()).or(words.next());
        Some(value.unwrap_or_default())
    }

    /// Whether a filter may have added, moved or removed attributes, which leaves `-C` as it was.
    pub(super) fn was_rearranged(&self) -> bool {
        self.name.split("weka.filters.").skip(1).any(|call| {
            let end = call.find(|c: char| !c.is_ascii_alphanumeric() && c != '.');
            let (path, options) = call.split_at(end.unwrap_or(call.len()));
            let filter = path.rsplit('.').next().unwrap_or_default();
            // With `-D`, each bin becomes an attribute.
            let splits = filter == "Discretize" && options.contains("-D");
            let is_in_place = IN_PLACE.split(' ').any(|known| known == filter) && !splits;
            !is_in_place && !path.contains(".instance.")
        })
    }
}
