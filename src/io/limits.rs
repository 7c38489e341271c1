//! How large a file may be, or claim to be.

use super::fault::{Excess, Fault, Parsed};

/// A size past which a file is refused, before the memory for it is allocated. Change one with
/// [`ReadOptions::limit`](super::ReadOptions::limit).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Limit {
    /// Rows. The default is 20 million.
    Rows,
    /// Features, after one-hot coding. The default is 50 million.
    Features,
    /// The columns of an ARFF, CSV or JSON Lines file, and apart from that their categories. The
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
    /// The bytes in one line. The default is 32 MiB.
    LineBytes,
    /// The nesting of a Mulan XML file. The default is 256.
    XmlDepth,
    /// The bytes that a gzip or bzip2 file unpacks to. The default is 128 MiB, or 200 times the
    /// packed size if that is more.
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
            Self::LineBytes => "the line's length in bytes",
            Self::XmlDepth => "the depth of nesting",
            Self::UnpackedBytes => "the unpacked size in bytes",
        }
    }
}

/// The limits that the caller has changed.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Limits([Option<u64>; Limit::COUNT]);

impl Limits {
    pub(super) fn set(&mut self, limit: Limit, most: u64) {
        self.0[limit as usize] = Some(most);
    }

    pub(super) fn check(&self, limit: Limit, found: usize) -> Parsed<()> {
        let most = self.0[limit as usize].unwrap_or(limit.default());
        require_within(limit, found as u64, most)
    }

    pub(super) fn check_unpacked(&self, unpacked: u64, packed: u64) -> Parsed<()> {
        let limit = Limit::UnpackedBytes;
        let default = limit.default().max(packed.saturating_mul(200));
        require_within(limit, unpacked, self.0[limit as usize].unwrap_or(default))
    }

    pub(super) fn check_expansion(&self, stored: usize, text: usize) -> Parsed<()> {
        let added = stored.saturating_sub(text.saturating_mul(32));
        self.check(Limit::Expansion, added)
    }

    /// `text` is the number of bytes that vouch for the shape.
    pub(super) fn check_shape(&self, rows: usize, labels: usize, text: usize) -> Parsed<()> {
        self.check(Limit::Rows, rows)?;
        self.check(Limit::Labels, labels)?;
        let (limit, cells) = (Limit::LabelCells, rows.saturating_mul(labels) as u64);
        let default = limit.default().max((text as u64).saturating_mul(4096));
        require_within(limit, cells, self.0[limit as usize].unwrap_or(default))
    }
}

fn require_within(limit: Limit, found: u64, most: u64) -> Parsed<()> {
    if found > most {
        return Err(Fault::over(Excess {
            what: limit.counts(),
            found,
            most,
            advice: format!("if that is right, raise `Limit::{limit:?}` with the option `limit`"),
        }));
    }
    Ok(())
}
