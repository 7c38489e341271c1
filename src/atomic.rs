//! Writing a file as a plain write would, but in one step.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, ErrorKind, Seek};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{Error, Result};

/// As many as Linux follows.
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
    let check = || match Target::of(path)? {
        Target::Stream(_) => Ok(()),
        Target::File(target, old) => Pending::new(target, old).map(drop),
    };
    check().map_err(|cause| io_error(path, cause))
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
pub(crate) struct Replacement {
    /// A stream has none, being written to directly.
    pending: Option<Pending>,
}

impl Replacement {
    pub(crate) fn new(
        path: &Path,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<Self> {
        let mut pending = match Target::of(path)? {
            Target::Stream(stream) => {
                return fill(&mut open_stream(&stream)?).map(|()| Self { pending: None });
            }
            Target::File(target, old) => Pending::new(target, old)?,
        };
        let file = match &mut pending {
            Pending::Rename(new, _) => new.as_file_mut(),
            Pending::Copy { new, .. } => new,
        };
        fill(file)?;
        file.sync_all()?;
        let pending = Some(pending);
        Ok(Self { pending })
    }

    pub(crate) fn commit(self) -> io::Result<()> {
        match self.pending {
            Some(Pending::Rename(new, target)) => {
                new.persist(&target)?;
                // Makes the rename survive a power cut, where folders can be synced.
                let _ = File::open(folder(&target)).and_then(|folder| folder.sync_all());
                Ok(())
            }
            Some(Pending::Copy { mut new, mut old }) => {
                new.rewind()?;
                let length = io::copy(&mut new, &mut old)?;
                old.set_len(length).and_then(|()| old.sync_all())
            }
            None => Ok(()),
        }
    }
}

/// What a path leads to, past any symbolic links.
enum Target {
    /// A pipe, a device or an open descriptor such as `/dev/stdout`, which a rename would destroy.
    Stream(PathBuf),
    /// With the file that is there, if one is.
    File(PathBuf, Option<Metadata>),
}

impl Target {
    fn of(path: &Path) -> io::Result<Self> {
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
        Ok(match old {
            Some(old) if !old.is_file() => Self::Stream(target),
            _ => Self::File(target, old),
        })
    }
}

enum Pending {
    Rename(NamedTempFile, PathBuf),
    /// Where a new file would lose the old one's owner or its other names, or the folder takes none.
    Copy {
        new: File,
        old: File,
    },
}

impl Pending {
    fn new(target: PathBuf, old: Option<Metadata>) -> io::Result<Self> {
        // Unlike tempfile's own files, which are private, this gets the usual permissions.
        let create =
            || tempfile::Builder::new().make_in(folder(&target), |path| File::create_new(path));
        let Some(metadata) = old else {
            return Ok(Self::Rename(create()?, target));
        };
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
