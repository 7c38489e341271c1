//! Usage: predictor-native MODEL TEXT

fn main() -> std::io::Result<()> {
    let arguments: Vec<String> = std::env::args().collect();
    let model = std::fs::read(&arguments[1])?;
    println!("{}", predictor::answer(&model, &arguments[2]));
    Ok(())
}
