//! Printing that, unlike `println!`, does not panic when a reader such as `head` has left.

// Each example uses a part of this module.
#![allow(dead_code, unused_macros)]

use std::fmt::Arguments;
use std::io::{self, ErrorKind, Write};

pub fn print_line(line: Arguments<'_>) -> io::Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// Prints a line of results, and fails only if it is lost for another reason than a closed pipe.
macro_rules! say {
    ($($line:tt)*) => { output::print_line(format_args!($($line)*)) };
}

/// Prints a line to standard error, where a failure could not be reported anyway.
macro_rules! note {
    ($($line:tt)*) => {{
        use std::io::Write as _;
        let _ = writeln!(std::io::stderr(), $($line)*);
    }};
}
