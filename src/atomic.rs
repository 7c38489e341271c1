//! Replacing a file in one step.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// A file's new content, complete and on the disk. Dropping it leaves the old file as it was.
#[must_use]
pub(crate) struct Replacement {
    /// The new file and its place. A pipe or a device has none, being written to directly.
    pending: Option<(NamedTempFile, PathBuf)>,
}

impl Replacement {
    pub(crate) fn new(
        path: &Path,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<Self> {
        // A name that cannot be used fails here, before any file that goes with it is replaced.
        let old = match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            found => Some(found?),
        };
        let target = match &old {
            // A rename would put a file in the place of a pipe or a device.
            Some(old) if !old.is_file() => {
                return fill(&mut File::create(path)?).map(|()| Self { pending: None });
            }
            Some(_) => fs::canonicalize(path)?,
            None => std::path::absolute(path)?,
        };
        // Unlike tempfile's own files, which are private, this gets the usual permissions.
        let mut new =
            tempfile::Builder::new().make_in(folder(&target), |path| File::create_new(path))?;
        if let Some(old) = old {
            // Some file systems have no permissions to set.
            let _ = new.as_file().set_permissions(old.permissions());
        }
        fill(new.as_file_mut())?;
        new.as_file().sync_all()?;
        let pending = Some((new, target));
        Ok(Self { pending })
    }

    pub(crate) fn commit(self) -> io::Result<()> {
        if let Some((new, target)) = self.pending {
            new.persist(&target)?;
            // Makes the rename survive a power cut, where folders can be synced.
            let _ = File::open(folder(&target)).and_then(|folder| folder.sync_all());
        }
        Ok(())
    }
}

fn folder(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}
