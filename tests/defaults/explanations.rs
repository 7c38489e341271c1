use linfa_multilabel::transform::{Impute, Scale};

use crate::*;

#[test]
fn effects_are_measured_from_the_mean_and_a_filled_cell_has_none() -> Result<()> {
    let file = table("pressure,glucose,ward,ill", 400, 0, |row, random| {
        let (pressure, glucose) = (random.gen_range(90.0..180.0), random.gen_range(70.0..200.0));
        let risk = pressure + glucose / 2.0 + if row % 3 == 0 { 20.0 } else { 0.0 };
        format!(
            "{pressure},{glucose},{},{}",
            ["east", "west", "north"][row % 3],
            u8::from(risk > 210.0)
        )
    });
    let data = read(&ReadOptions::new().labels(["ill"]), file);
    let filled = Pipeline::params(presets::pcc()).step(Impute::median());
    for method in [
        filled.clone().boxed(),
        filled.step(Scale::standard()).boxed(),
        presets::by_name("auto", 0)?,
    ] {
        let tagger = Tagger::new(reloaded(&method.fit(&data)?));
        for (pressure, sign) in [("100", -1.0), ("170", 1.0)] {
            let why = &tagger.explain([("pressure", pressure), ("ward", "east")], 1)?[0];
            let effects =
                Vec::from_iter(why.effects.iter().map(|it| (&*it.name, it.amount.signum())));
            assert_eq!(effects, [("pressure", sign), ("ward=east", 1.0)]);
            let sum: f64 = why.effects.iter().map(|it| it.amount).sum();
            assert!((why.baseline + sum - why.tag.score).abs() < 1e-9);
        }
    }
    let (tagger, x) = (
        Tagger::new(presets::pcc().fit(&data)?),
        data.records().to_dense(),
    );
    let at_mean = tagger.top(x.mean_axis(ndarray::Axis(0)).unwrap(), 1)?[0].score;
    assert!((tagger.explain((&data, 0), 1)?[0].baseline - at_mean).abs() < 1e-9);
    Ok(())
}
