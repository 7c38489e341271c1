//! Replacing a file atomically, while keeping its owner, permissions and links.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, ErrorKind, Seek};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{Error, Result};

/// The longest chain of symbolic links that Linux follows.
const MOST_LINKS: usize = 40;

/// Checks that a model, a report or a data file could be written to `path`, and changes nothing there.
///
/// Call it before a long fit.
///
/// ```
/// assert!(linfa_multilabel::require_writable("no/such/folder/tagger.model").is_err());
/// ```
///
/// # Errors
/// [`Error::Io`] if the folder is missing or closed to you, or `path` is a folder or a read-only file.
pub fn require_writable(path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    let replacement = Replacement::empty(path);
    replacement.map(drop).map_err(|cause| io_error(path, cause))
}

pub(crate) fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let new = Replacement::new(path, |file| io::Write::write_all(file, bytes));
    (new.and_then(Replacement::commit)).map_err(|cause| io_error(path, cause))
}

pub(crate) fn io_error(path: &Path, cause: io::Error) -> Error {
    let path = path.into();
    Error::Io { path, cause }
}

/// A file's new content, complete and on the disk. Dropping it leaves the old file as it was.
#[must_use]
pub(crate) enum Replacement {
    /// A temporary file, and the path that it is to take.
    Rename(NamedTempFile, PathBuf),
    /// For a file that a rename would rob of its owner or its hard links, or whose folder is closed.
    Copy { new: File, old: File },
    /// A pipe, a device or an open descriptor such as `/dev/stdout`. A rename would destroy it, so
    /// it is written to directly.
    Stream(PathBuf),
}

impl Replacement {
    pub(crate) fn new(
        path: &Path,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<Self> {
        let mut replacement = Self::empty(path)?;
        let file = match &mut replacement {
            Self::Rename(new, _) => new.as_file_mut(),
            Self::Copy { new, .. } => new,
            Self::Stream(stream) => return fill(&mut open_stream(stream)?).map(|()| replacement),
        };
        fill(file)?;
        file.sync_all()?;
        Ok(replacement)
    }

    /// Chooses how to replace what `path` leads to, past any symbolic links.
    fn empty(path: &Path) -> io::Result<Self> {
        let old = match fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            found => Some(found?),
        };
        if old.as_ref().is_some_and(Metadata::is_dir) {
            return Err(ErrorKind::IsADirectory.into());
        }
        let mut target = std::path::absolute(path)?;
        for _ in 0..MOST_LINKS {
            if is_descriptor(&target) {
                return Ok(Self::Stream(target));
            }
            match fs::read_link(&target) {
                Ok(next) => target = folder(&target).join(next),
                Err(_) => break,
            }
        }
        // Unlike tempfile's own files, which are private, this gets the usual permissions.
        let create =
            || tempfile::Builder::new().make_in(folder(&target), |path| File::create_new(path));
        let Some(metadata) = old else {
            return Ok(Self::Rename(create()?, target));
        };
        if !metadata.is_file() {
            return Ok(Self::Stream(target));
        }
        if metadata.permissions().readonly() {
            return Err(io::Error::new(
                ErrorKind::PermissionDenied,
                "the file is read-only",
            ));
        }
        let old = OpenOptions::new().write(true).open(&target)?;
        match create() {
            Ok(new) if inherits(new.as_file(), &metadata) => {
                // Some file systems have no permissions to set.
                let _ = new.as_file().set_permissions(metadata.permissions());
                Ok(Self::Rename(new, target))
            }
            Err(error) if error.kind() != ErrorKind::PermissionDenied => Err(error),
            _ => tempfile::tempfile().map(|new| Self::Copy { new, old }),
        }
    }

    pub(crate) fn commit(self) -> io::Result<()> {
        match self {
            Self::Rename(new, target) => {
                new.persist(&target)?;
                // Makes the rename survive a power cut, where folders can be synced.
                let _ = File::open(folder(&target)).and_then(|folder| folder.sync_all());
                Ok(())
            }
            Self::Copy { mut new, mut old } => {
                new.rewind()?;
                let length = io::copy(&mut new, &mut old)?;
                old.set_len(length).and_then(|()| old.sync_all())
            }
            Self::Stream(_) => Ok(()),
        }
    }
}

/// Gives `new` the owner and group of the old file, and says whether it can then take its place.
#[cfg(unix)]
fn inherits(new: &File, old: &Metadata) -> bool {
    use std::os::unix::fs::{MetadataExt, fchown};
    let is_same = new
        .metadata()
        .is_ok_and(|it| (it.uid(), it.gid()) == (old.uid(), old.gid()));
    old.nlink() <= 1 && (is_same || fchown(new, Some(old.uid()), Some(old.gid())).is_ok())
}

#[cfg(not(unix))]
fn inherits(_: &File, _: &Metadata) -> bool {
    true
}

fn is_descriptor(path: &Path) -> bool {
    let is_listing =
        |it: PathBuf| it.ends_with("fd") && (it.starts_with("/proc") || it.starts_with("/dev"));
    folder(path).canonicalize().is_ok_and(is_listing)
}

/// The process's own output keeps its position, so that what it prints later follows.
fn open_stream(path: &Path) -> io::Result<File> {
    #[cfg(unix)]
    {
        use std::os::fd::AsFd;
        match path.to_str() {
            Some("/proc/self/fd/1" | "/dev/fd/1") => {
                return Ok(io::stdout().as_fd().try_clone_to_owned()?.into());
            }
            Some("/proc/self/fd/2" | "/dev/fd/2") => {
                return Ok(io::stderr().as_fd().try_clone_to_owned()?.into());
            }
            _ => {}
        }
    }
    OpenOptions::new().append(true).open(path)
}

fn folder(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}
