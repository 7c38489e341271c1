//! Reading and writing data files: ARFF, LIBSVM and CSV, plain, gzip or bzip2. JSON, fastText,
//! workbooks, Parquet and Arrow are read too, and a [`Table`](crate::Table) takes columns that are in memory.
//!
//! [`read()`] loads a file that names its own labels, [`ReadOptions`] any other, and [`write()`]
//! saves one. `docs/formats.md` in the repository has the rules of each format.
//!
//! A test file is read [`like`](ReadOptions::like) the training data:
//!
//! ```
//! use linfa_multilabel::{MultiLabelModel, io::ReadOptions, metrics::Metric, presets, validation};
//!
//! let train = "temp,tags\n-2,snow\n-1,snow\n1,\"rain,wind\"\n2,\"rain,wind\"";
//! let test = "id;tags;temp\nA;snow;-1,5\nB;rain, hail;1,5";
//!
//! let options = ReadOptions::new().tags("tags");
//! let model = presets::cc().fit(&options.read_from(train.as_bytes())?)?;
//! let test = options.like(model.schema()).read_from(test.as_bytes())?;
//! assert_eq!(test.label_names().unwrap(), ["rain", "snow", "wind", "hail"]);
//!
//! // The model finds snow and rain. It never predicts hail, which is therefore a miss.
//! let evaluation = validation::evaluate(&model, &test)?;
//! assert_eq!(evaluation.score(&Metric::micro_recall())?, 2.0 / 3.0);
//! # Ok::<(), linfa_multilabel::Error>(())
//! ```

mod ambiguity;
mod arff;
mod assemble;
#[cfg(any(feature = "workbooks", feature = "parquet"))]
mod binary;
mod coding;
#[cfg(feature = "parquet")]
mod columnar;
mod content;
mod csv;
mod fasttext;
mod fault;
mod format;
mod hierarchy;
mod json;
mod json_rows;
mod libsvm;
mod limits;
mod lines;
mod names;
#[cfg(feature = "train")]
mod odds;
mod options;
mod output;
mod plan;
mod predictions;
mod read;
pub(crate) mod table;
mod tag_list;
#[cfg(feature = "workbooks")]
mod workbook;
mod write;

pub use format::Format;
pub use limits::Limit;
#[cfg(feature = "train")]
pub use odds::write_odds;
pub use options::{BlankLabels, ReadOptions};
pub use predictions::{stream_predictions, write_predictions, write_tags};
pub use read::read;
pub use write::{write, write_to};
