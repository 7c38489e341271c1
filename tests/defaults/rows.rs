use crate::*;

fn like_texts() -> ReadOptions {
    ReadOptions::new()
        .like(&read(&tagged().text(["text"]), "text,tags\nrain,wet\nfrost,cold").schema())
}

fn texts(data: &MultiLabelData) -> Vec<&str> {
    (0..data.nrows())
        .map(|row| data.records().text(row, "text").unwrap())
        .collect()
}

#[test]
fn each_row_to_predict_before_the_last_filled_one_is_kept() {
    for end in ["\n", "\r\n", "\r\r\n"] {
        assert_eq!(
            texts(&read(
                &like_texts(),
                "text\n\nrain\n\nfrost\n\n\n".replace('\n', end)
            )),
            ["", "rain", "", "frost"]
        );
    }
    let lines = read(&like_texts(), "__label__wet rain\n\nfrost\n\n");
    assert_eq!(
        (texts(&lines), label_sets(&lines)),
        (
            vec!["rain", "", "frost"],
            ["wet", "?cold|?wet", ""].map(String::from).into()
        )
    );
    let like = ReadOptions::new().like(&read(&tagged(), "x,z,tags\n1,2,a").schema());
    assert_eq!(
        read(&like, "x,z\n1,2\n,\n\n3,4\n,\n")
            .summary()
            .missing_values,
        2
    );
    let like = ReadOptions::new().like(&read(&ReadOptions::new(), "0 1:2\n1 1:3").schema());
    assert_eq!(
        first_feature(&read(&like, "1:2\n\n1:3\n\n")),
        [2.0, 0.0, 3.0]
    );
}

#[test]
fn a_row_that_reads_like_a_header_or_a_note_is_kept_or_refused() {
    assert_eq!(
        texts(&read(&like_texts(), "text\nrain\nText\nfrost")),
        ["rain", "Text", "frost"]
    );
    refused(&like_texts(), "body\nrain\nText\nfrost", "looks like a row");
    for last in [
        "all is well",
        "\nall is well",
        "# 1 in the queue\nhard frost,cold",
    ] {
        let result = tagged()
            .text(["text"])
            .read_from(format!("text,tags\nheavy rain,wet\n{last}\n").as_bytes());
        assert_refused(result, "line");
    }
    assert_eq!(
        read(
            &tagged(),
            "x,tags\n1,wet\n2,cold\n\nSource: the weather office\n"
        )
        .nrows(),
        2
    );
}

#[test]
fn a_row_for_each_label_is_refused_or_merged() {
    let file = "id,x,tags\nA,1,wet\nA,1,cold\nB,1,wet\nC,2,cold\nC,2,windy";
    refused(&tagged().id("id"), file, "`merge_rows`");
    for options in [tagged().id("id"), tagged()] {
        let data = read(&options.merge_rows(true), file);
        assert_eq!(
            (label_sets(&data), data.nfeatures()),
            (
                ["cold|wet", "wet", "cold|windy"].map(String::from).into(),
                1
            )
        );
    }
    assert_eq!(read(&tagged().id("id").merge_rows(false), file).nrows(), 5);
    refused(
        &tagged().id("id").merge_rows(true),
        file.replacen("A,1", "A,7", 1),
        "differ in a feature",
    );
}
