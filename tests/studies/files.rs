use linfa_multilabel::io::{Format, ReadOptions, write_predictions, write_to};
use linfa_multilabel::*;

use crate::support::{clinic, read_clinic};

const VISITS: [&str; 3] = [
    "visit,who,dose,rash\n007,Ada,1,1\nb,Bo,2,\nc,Ada,3,0\n",
    "@relation r\n@attribute visit string\n@attribute who {Ada,Bo}\n@attribute dose numeric\n\
     @attribute rash {0,1}\n@data\n007,Ada,1,1\nb,Bo,2,?\n{0 c, 2 3}\n",
    r#"{"visit":"007","who":"Ada","dose":1,"rash":1}
{"visit":"b","who":"Bo","dose":2,"rash":null}
{"visit":"c","who":"Ada","dose":3,"rash":0}"#,
];

fn options() -> ReadOptions {
    ReadOptions::new()
        .id("visit")
        .groups("who")
        .labels(["rash"])
}

fn assert_visits(data: &MultiLabelData) {
    assert_eq!(data.ids().unwrap(), ["007", "b", "c"]);
    assert_eq!(data.groups().unwrap(), ["Ada", "Bo", "Ada"]);
    assert_eq!(data.feature_names().unwrap(), ["dose"]);
    assert_eq!(
        data.partial_targets().column(0).to_vec(),
        [Some(true), None, Some(false)]
    );
}

#[test]
fn ids_groups_and_unknown_labels_are_read_and_written() -> Result<()> {
    for text in VISITS {
        let data = options().read_from(text.as_bytes())?;
        assert_visits(&data);
        for format in [Format::Csv, Format::Arff] {
            let mut written = Vec::new();
            write_to(&mut written, &data, format)?;
            assert_visits(&options().read_from(&written[..])?);
        }
        assert!(write_to(Vec::new(), &data, Format::Libsvm).is_err());
    }
    Ok(())
}

#[test]
fn a_missing_group_or_column_is_refused_by_its_place() {
    let error = |options: ReadOptions, text: &str| {
        options.read_from(text.as_bytes()).unwrap_err().to_string()
    };
    let blank = error(options(), &VISITS[0].replace("Bo", ""));
    assert!(blank.starts_with("line 3, column `who`"), "{blank}");
    assert!(error(options().groups("patient"), VISITS[0]).contains("`patient`"));
    assert!(error(options().id("rash"), VISITS[0]).contains("`rash`"));
    assert!(error(ReadOptions::new().id("visit"), "1 1:2\n0 1:3\n").contains("`id`"));
}

#[test]
fn a_saved_model_finds_the_ids_and_writes_them_as_text() -> Result<()> {
    let method = Pipeline::params(presets::short_list()).step(transform::Impute::median());
    let (model, mut file) = (method.fit(&read_clinic(&clinic(200))?)?, Vec::new());
    save_to(&model, &mut file)?;
    let loaded = load_from(&file[..])?;

    let reading = ReadOptions::new().like(loaded.schema());
    let new = reading.read_from(clinic(2).replace("P1", "=1+1").as_bytes())?;
    let (risks, mut csv) = (loaded.probabilities(&new)?, Vec::new());
    assert_eq!(risks, model.probabilities(&new)?);
    write_predictions(&mut csv, &new, loaded.schema(), &risks)?;
    let lines: Vec<&str> = std::str::from_utf8(&csv).unwrap().lines().collect();
    assert_eq!(
        lines[..2],
        [
            "patient,gout,asthma",
            &format!("P0,{},{}", risks[[0, 0]], risks[[0, 1]])
        ]
    );
    assert!(lines[2].starts_with("'=1+1,"), "{}", lines[2]);
    let mut plain = Vec::new();
    write_predictions(&mut plain, None, loaded.schema(), &risks)?;
    assert!(plain.starts_with(format!("gout,asthma\n{},", risks[[0, 0]]).as_bytes()));
    assert_eq!(loaded.schema().label_index("asthma")?, 1);
    assert!(loaded.schema().label_index("Asthma").is_err());
    let anonymous = reading.read_from(clinic(2).replace("patient", "other").as_bytes())?;
    assert_eq!(
        (anonymous.ids(), loaded.probabilities(&anonymous)?),
        (None, risks)
    );
    Ok(())
}
