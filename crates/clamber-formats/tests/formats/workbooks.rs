//! Workbooks, written here as the XML that they are.

use std::io::{Cursor, Write};

use clamber_formats::Coordinates::F64;
use zip::write::SimpleFileOptions;

use crate::{assert_names_option, read_with};

/// Each sheet is its name, its rows with `|` between cells, and any XML to follow them.
fn workbook(sheets: &[(&str, &str, &str)]) -> Vec<u8> {
    workbook_with(sheets, "")
}

/// `settings` is XML to follow the list of sheets.
fn workbook_with(sheets: &[(&str, &str, &str)], settings: &str) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, xml: String| {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(xml.as_bytes()).unwrap();
    };
    let office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |id: usize, kind: &str, target: &str| {
        format!(r#"<Relationship Id="r{id}" Type="{office}/{kind}" Target="{target}"/>"#)
    };
    let (mut list, mut links) = (String::new(), String::new());
    for (at, (name, rows, after)) in sheets.iter().enumerate() {
        list += &format!(
            r#"<sheet name="{name}" sheetId="{}" r:id="r{at}"/>"#,
            at + 1
        );
        links += &link(at, "worksheet", &format!("worksheets/{at}.xml"));
        let rows = String::from_iter(
            (1..)
                .zip(rows.lines())
                .map(|(number, cells)| row(number, cells)),
        );
        add(
            &format!("xl/worksheets/{at}.xml"),
            format!("<worksheet><sheetData>{rows}</sheetData>{after}</worksheet>"),
        );
    }
    add(
        "xl/workbook.xml",
        format!(r#"<workbook xmlns:r="{office}"><sheets>{list}</sheets>{settings}</workbook>"#),
    );
    add(
        "xl/_rels/workbook.xml.rels",
        format!("<Relationships>{links}</Relationships>"),
    );
    add(
        "_rels/.rels",
        format!(
            "<Relationships>{}</Relationships>",
            link(0, "officeDocument", "xl/workbook.xml")
        ),
    );
    zip.finish().unwrap().into_inner()
}

fn row(number: u32, cells: &str) -> String {
    let cells = ('A'..).zip(cells.split('|')).map(|(column, text)| {
        let rest = match text {
            "" => "/>".to_owned(),
            "TRUE" => r#" t="b"><v>1</v></c>"#.to_owned(),
            "#DIV/0!" => format!(r#" t="e"><v>{text}</v></c>"#),
            "=''" => r#" t="str"><f>""</f><v/></c>"#.to_owned(),
            _ if text.starts_with('=') => format!("><f>A1</f><v>{}</v></c>", &text[1..]),
            _ if text.parse::<f64>().is_ok() => format!("><v>{text}</v></c>"),
            _ => format!(r#" t="inlineStr"><is><t>{text}</t></is></c>"#),
        };
        format!(r#"<c r="{column}{number}"{rest}"#)
    });
    format!(r#"<row r="{number}">{}</row>"#, String::from_iter(cells))
}

#[test]
fn a_sheet_is_read_as_a_table_is() {
    let rows = "\n|Survey; May\n\n|name|x|y\n|a, \"b\"|0.1|TRUE\n\n|c|1.7e18|-2\n";
    let bytes = workbook(&[("Notes", "Read me\nfirst", ""), ("Data", rows, "")]);
    for name in ["a.xlsx", "a"] {
        let points = read_with(name, &bytes, "").unwrap();
        assert_eq!(points.coordinates, F64(vec![0.1, 1.0, 1.7e18, -2.0]));
    }
}

#[test]
fn a_cell_that_spans_rows_belongs_to_each_and_an_error_is_missing() {
    let merged = r#"<mergeCells><mergeCell ref="A2:A3"/></mergeCells>"#;
    let bytes = workbook(&[("Data", "x|y\n5|1\n|2\n7|#DIV/0!\n", merged)]);
    let values = read_with("a.xlsx", &bytes, "")
        .unwrap()
        .coordinates
        .into_f64();
    assert_eq!(format!("{values:?}"), "[5.0, 1.0, 5.0, 2.0, 7.0, NaN]");
}

#[test]
fn a_formula_is_read_only_if_it_has_been_calculated() {
    let stale = r#"<calcPr calcId="124519" fullCalcOnLoad="1"/>"#;
    for (rows, settings, options, expected) in [
        ("1|=0\n2|=0", "", "", Some("[1.0, 0.0, 2.0, 0.0]")),
        ("1|=0\n2|=7", stale, "", Some("[1.0, 0.0, 2.0, 7.0]")),
        ("1|=''\n2|=7", "", "", Some("[1.0, NaN, 2.0, 7.0]")),
        ("1|=0\n2|=0", stale, "--columns x", Some("[1.0, 2.0]")),
        ("1|5\n=0|=0", stale, "--skip-footer 1", Some("[1.0, 5.0]")),
        ("1|=0\n2|=0", stale, "", None),
        ("1|=\n2|=", "", "", None),
    ] {
        let bytes = workbook_with(&[("Data", &format!("x|y\n{rows}"), "")], settings);
        let found = read_with("a.xlsx", &bytes, options);
        match expected {
            Some(values) => assert_eq!(
                format!("{:?}", found.unwrap().coordinates.into_f64()),
                values
            ),
            None => assert!(
                found
                    .unwrap_err()
                    .contains("line 2: column 1 holds a formula that was never")
            ),
        }
    }
}

#[test]
fn several_tables_need_a_choice() {
    let bytes = workbook(&[("May", "1|2\n", ""), ("June", "3|4\n", "")]);
    assert_names_option(
        &read_with("a.xlsx", &bytes, "").unwrap_err(),
        "\"May\", \"June\"",
        "--sheet",
    );
    let points = read_with("a.xlsx", &bytes, "--sheet june").unwrap();
    assert_eq!(points.coordinates, F64(vec![3.0, 4.0]));
    assert!(
        read_with("a.xlsx", &bytes, "--sheet July")
            .unwrap_err()
            .contains("no sheet is named")
    );
}

#[test]
fn faults_name_their_row_or_the_limit() {
    let far = r#"<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>"#;
    let spoilt = workbook(&[("Data", "\nx|y\n1|2\n3|wet\n5|6\n7|8\n", "")]);
    let vast = workbook(&[(
        "Data",
        &format!("1|a</t></is></c></row>{far}<row r=\"2\"><c r=\"A2\" t=\"inlineStr\"><is><t>b"),
        "",
    )]);
    for (bytes, cause) in [
        (&spoilt[..], "line 4: column 1"),
        (&spoilt[..spoilt.len() / 2], "damaged"),
        (&vast[..], "the limit of 1 GiB"),
    ] {
        let message = read_with("a.xlsx", bytes, "").unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}
