//! How time and memory grow with ten times the rows, and with ten times the features.
//!
//! Each fit runs in a process of its own, whose peak memory Linux reports.

use std::process::Command;
use std::time::Instant;

use linfa_multilabel::presets;
use linfa_multilabel::synthetic::ChainData;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

const LABELS: usize = 8;
/// Name, rows, features and density.
const SHAPES: [(&str, usize, usize, f64); 3] = [
    ("dense", 5000, 50, 1.0),
    ("sparse", 5000, 5000, 0.004),
    ("sparse", 20_000, 1000, 0.01),
];

fn main() -> Outcome<()> {
    let arguments: Vec<String> = std::env::args().collect();
    if let [_, method, rows, features, density] = &arguments[..] {
        return fit_once(method, rows.parse()?, features.parse()?, density.parse()?);
    }
    println!("| Method | Data | Base | 10x rows | 10x features |\n|---|---|---|---|---|");
    for method in ["cc", "cc-dp", "ccnet"] {
        for (shape, rows, features, density) in SHAPES {
            let measure = |rows: usize, features: usize| -> Outcome<String> {
                let sizes = [rows.to_string(), features.to_string(), density.to_string()];
                let output = Command::new(std::env::current_exe()?)
                    .arg(method)
                    .args(sizes)
                    .output()?;
                match output.status.success() {
                    true => Ok(String::from_utf8(output.stdout)?),
                    false => Err(String::from_utf8(output.stderr)?.into()),
                }
            };
            let cells = [
                measure(rows, features)?,
                measure(10 * rows, features)?,
                measure(rows, 10 * features)?,
            ];
            println!(
                "| {method} | {shape}, {rows} × {features} | {} |",
                cells.join(" | ")
            );
        }
    }
    Ok(())
}

fn fit_once(method: &str, rows: usize, features: usize, density: f64) -> Outcome<()> {
    let data = ChainData::new(rows, features, LABELS)
        .density(density)
        .generate()?;
    let start = Instant::now();
    presets::by_name(method, 0)?.fit(&data)?;
    print!("{:.3} s", start.elapsed().as_secs_f64());
    if let Some(kibibytes) = peak_memory() {
        print!(", {} MiB", kibibytes / 1024);
    }
    Ok(())
}

fn peak_memory() -> Option<usize> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?;
    line.split_whitespace().next()?.parse().ok()
}
