use linfa_multilabel::io::Limit;

use crate::*;

#[test]
fn text_is_utf8_or_has_a_mark_or_a_named_encoding() {
    let cyrillic = b"x,tags\n1,a\n2,\xe4\xe0\n";
    refused(&tagged(), cyrillic, "line 3: this line is not UTF-8");
    assert_eq!(
        label_sets(&read(&tagged().encoding("windows-1251"), cyrillic)),
        ["a", "да"]
    );
    assert_eq!(
        label_sets(&read(&tagged().encoding("gbk"), "\u{FEFF}x,tags\n1,да")),
        ["да"]
    );
    refused(&tagged(), b"x,tags\n1,\xd0\xb4\xd0", "`encoding`");
    refused(&tagged().encoding("klingon"), cyrillic, "WHATWG");
    let arff = b"% caf\xe9\n@relation 'r: -C 1'\n@attribute y {0,1}\n@attribute x numeric % \xb0C\n@data\n1,2\n";
    assert_eq!(first_feature(&read(&ReadOptions::new(), arff)), [2.0]);
}

#[test]
fn a_name_matches_without_its_accents_but_not_with_other_letters() {
    let file = "x,Année\n1,0";
    assert_eq!(
        read(&ReadOptions::new().labels(["annee"]), file).nlabels(),
        1
    );
    refused(&ReadOptions::new().labels(["anníe"]), file, "lacks it");
    let data = read(&tagged().id("visit_id"), "Visit Id,x,tags\nV1,1,a");
    assert_eq!(data.ids().unwrap(), ["V1"]);
}

#[test]
fn half_an_emoji_in_json_is_read() {
    let data = read(
        &tagged().text(["text"]),
        r#"{"text": "a\ud83d \ud83d\ude00 \\ud83d \ude00", "tags": ["b"]}"#,
    );
    assert_eq!(
        data.records().text(0, "text"),
        Some("a\u{FFFD} 😀 \\ud83d \u{FFFD}")
    );
}

#[test]
fn a_missing_category_among_thousands_stays_sparse() {
    let file = table("code,tags", 20_000, 0, |row, it| match row % 10 {
        0 => ",a".into(),
        _ => format!("k{},b", it.gen_range(0..2000)),
    });
    let data = read(&tagged(), file);
    assert_eq!(data.records().to_sparse().nnz(), 18_000);
}

#[test]
fn a_limit_acts_before_the_memory_is_taken() {
    let numbers = format!("{{\"tags\": [], \"x\": [{}1]}}", "1,".repeat(200_000));
    let rows = "__label__a\n".repeat(100_000);
    for (options, file) in [
        (tagged().limit(Limit::Columns, 1000), numbers),
        (ReadOptions::new().limit(Limit::Rows, 50_000), rows),
    ] {
        let peak =
            allocation_counter::measure(|| refused(&options, &file, "over the limit")).bytes_max;
        assert!(peak < 4 * file.len() as u64, "{peak}");
    }
}

#[test]
fn auto_and_folds_take_a_tag_for_each_row_and_auto_f1_refuses_it_at_once() -> Result<()> {
    let x = ndarray::Array2::from_shape_fn((50_000, 1), |(row, _)| row as f64);
    let data = MultiLabelData::from_tags(x, (0..50_000).map(|row| [row.to_string()]))?;
    let model = presets::auto(Metric::micro_f1()).fit(&data)?;
    assert!(model.choices()[0].contains("`many_labels`"));
    assert_refused(presets::auto_f1().fit(&data), "`many_labels`");
    let split = || {
        assert_eq!(
            validation::Folds::stratified(5).split_data(&data).unwrap()[0]
                .test
                .len(),
            10_000
        )
    };
    assert!(allocation_counter::measure(split).bytes_max < 64 << 20);
    Ok(())
}

#[test]
fn an_error_that_leaves_main_shows_its_message() {
    let error = ReadOptions::new()
        .read_from(&b"dose,rash\n1.5,0\n"[..])
        .unwrap_err();
    let boxed: Box<dyn std::error::Error> = error.into();
    assert_eq!(format!("{boxed:?}"), boxed.to_string());
    assert!(boxed.to_string().contains("use the option `labels`"));
}
