//! The codecs of Parquet and Arrow, within the limit on unpacked bytes.

use std::io::Read;

use flate2::read::MultiGzDecoder;
use lz4_flex::block::{DecompressError, decompress_into};
use ruzstd::decoding::StreamingDecoder;

use crate::io::binary::{BinaryFile, damaged};
use crate::io::fault::Parsed;

#[derive(Clone, Copy)]
pub(super) enum Codec {
    Snappy,
    Gzip,
    Brotli,
    Zstd,
    Lz4Block,
    Lz4Frame,
}

impl Codec {
    /// Adds the content of `packed` to `out`. `before` is what the file has unpacked to, apart from `out`.
    pub(super) fn unpack(
        self,
        mut packed: &[u8],
        out: &mut Vec<u8>,
        file: &BinaryFile,
        before: u64,
    ) -> Parsed<()> {
        let start = out.len();
        let grow = |out: &mut Vec<u8>, length: usize| -> Parsed<()> {
            file.check_unpacked(before + start as u64 + length as u64)?;
            out.try_reserve_exact(start + length - out.len())?;
            out.resize(start + length, 0);
            Ok(())
        };
        let mut drain = |decoder: &mut dyn Read| {
            let room = file
                .most_unpacked()
                .saturating_sub(before + out.len() as u64);
            let read = decoder.take(room.saturating_add(1)).read_to_end(out);
            read.map_err(damaged)?;
            file.check_unpacked(before + out.len() as u64)
        };
        match self {
            _ if packed.is_empty() => Ok(()),
            Self::Gzip => drain(&mut MultiGzDecoder::new(packed)),
            Self::Brotli => drain(&mut brotli_decompressor::Decompressor::new(packed, 1 << 12)),
            Self::Lz4Frame => drain(&mut lz4_flex::frame::FrameDecoder::new(packed)),
            Self::Zstd => {
                while !packed.is_empty() {
                    drain(&mut StreamingDecoder::new(&mut packed).map_err(damaged)?)?;
                }
                Ok(())
            }
            Self::Snappy => {
                grow(out, snap::raw::decompress_len(packed).map_err(damaged)?)?;
                let written = snap::raw::Decoder::new().decompress(packed, &mut out[start..]);
                written.map(drop).map_err(damaged)
            }
            // A block does not state its size, and Apache's reader keeps the page's to itself.
            Self::Lz4Block => {
                let mut length = 2 * packed.len();
                loop {
                    grow(out, length)?;
                    match decompress_into(packed, &mut out[start..]) {
                        Err(DecompressError::OutputTooSmall { expected, .. }) => {
                            length = expected.max(2 * length)
                        }
                        written => {
                            out.truncate(start + written.map_err(damaged)?);
                            return Ok(());
                        }
                    }
                }
            }
        }
    }
}
