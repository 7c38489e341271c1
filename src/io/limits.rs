//! How large a file may be, or claim to be.

use super::fault::{Fault, Parsed};
use crate::error::Error;

/// A size past which a file is refused, before the memory for it is allocated. Change one with
/// [`ReadOptions::limit`](super::ReadOptions::limit).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Limit {
    /// Rows. The default is 20 million.
    Rows,
    /// Features, after one-hot coding. The default is 50 million.
    Features,
    /// The columns of an ARFF file or a table, and apart from that their categories. The
    /// default is 2 million.
    Columns,
    /// Labels. The default is 1 million.
    Labels,
    /// Rows times labels, since a table of the labels takes a byte per cell. The default is 500 million,
    /// or 4,096 for each byte of text if that is more. Labels that are ever unknown must fit in the 500 million.
    LabelCells,
    /// The bytes that one-hot coding and omitted cells may add, beyond 32 for each byte of text.
    /// The default is 512 MiB.
    Expansion,
    /// The bytes in one line, one item of a JSON array, or one cell of a Parquet or Arrow file. The default is 32 MiB.
    LineBytes,
    /// The nesting of a Mulan XML file. The default is 256.
    XmlDepth,
    /// The bytes that a gzip, bzip2, workbook, Parquet or Arrow file unpacks to. The default is 128 MiB,
    /// or 200 times the packed size if that is more.
    UnpackedBytes,
}

impl Limit {
    const COUNT: usize = Self::UnpackedBytes as usize + 1;

    fn default(self) -> u64 {
        match self {
            Self::Rows => 20_000_000,
            Self::Features => 50_000_000,
            Self::Columns => 2_000_000,
            Self::Labels => 1_000_000,
            Self::LabelCells => 500_000_000,
            Self::Expansion => 512 << 20,
            Self::LineBytes => 32 << 20,
            Self::XmlDepth => 256,
            Self::UnpackedBytes => 128 << 20,
        }
    }

    fn counts(self) -> &'static str {
        match self {
            Self::Rows => "the number of rows",
            Self::Features => "the number of features",
            Self::Columns => "the number of columns or categories",
            Self::Labels => "the number of labels",
            Self::LabelCells => "the number of label cells (rows times labels)",
            Self::Expansion => "the number of bytes added by one-hot coding and omitted cells",
            Self::LineBytes => "the length in bytes of a line or a value",
            Self::XmlDepth => "the depth of nesting",
            Self::UnpackedBytes => "the unpacked size in bytes",
        }
    }
}

/// A file may unpack to this many times its size.
const MOST_PACKING: u64 = 200;

/// The limits that the caller has changed.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Limits([Option<u64>; Limit::COUNT]);

impl Limits {
    pub(super) fn set(&mut self, limit: Limit, most: u64) {
        self.0[limit as usize] = Some(most);
    }

    pub(super) fn check(&self, limit: Limit, found: usize) -> Parsed<()> {
        self.check_scaled(limit, found as u64, 0)
    }

    pub(super) fn check_unpacked(&self, unpacked: u64, packed: u64) -> Parsed<()> {
        self.check_scaled(
            Limit::UnpackedBytes,
            unpacked,
            packed.saturating_mul(MOST_PACKING),
        )
    }

    #[cfg(any(feature = "workbooks", feature = "parquet"))]
    pub(super) fn most_unpacked(&self, packed: u64) -> u64 {
        self.most(Limit::UnpackedBytes, packed.saturating_mul(MOST_PACKING))
    }

    pub(super) fn check_expansion(&self, stored: usize, text: usize) -> Parsed<()> {
        let added = stored.saturating_sub(text.saturating_mul(32));
        self.check(Limit::Expansion, added)
    }

    /// `text` is the number of bytes read, since a longer file may have more label cells.
    pub(super) fn check_shape(&self, rows: usize, labels: usize, text: usize) -> Parsed<()> {
        self.check(Limit::Rows, rows)?;
        self.check(Limit::Labels, labels)?;
        let cells = rows.saturating_mul(labels) as u64;
        self.check_scaled(Limit::LabelCells, cells, (text as u64).saturating_mul(4096))
    }

    /// `allowance` is what the file's size justifies. It raises the default, but not the caller's limit.
    #[inline]
    fn most(&self, limit: Limit, allowance: u64) -> u64 {
        self.0[limit as usize].unwrap_or(limit.default().max(allowance))
    }

    #[inline]
    fn check_scaled(&self, limit: Limit, found: u64, allowance: u64) -> Parsed<()> {
        let most = self.most(limit, allowance);
        if found > most {
            return Err(exceeded(limit, found, most));
        }
        Ok(())
    }
}

#[cold]
fn exceeded(limit: Limit, found: u64, most: u64) -> Fault {
    Fault::of(Error::LimitExceeded {
        what: limit.counts().into(),
        found,
        limit: most,
        instead: format!("if that is right, raise `Limit::{limit:?}` with the option `limit`"),
    })
}
