use clamber_instrument::Space;
use clamber_report::{Location, Severity};
use serde_json::{Value, json};

use super::*;

fn layout(name: &str, bytes: u64, shape: Shape) -> Layout {
    let name = name.to_owned();
    Layout { name, bytes, shape }
}

fn scalar(name: &str) -> Layout {
    let (bytes, number) = match name {
        "char" => (1, Number::Signed),
        "half" => (2, Number::Float),
        "int" => (4, Number::Signed),
        "uint" => (4, Number::Unsigned),
        "float" => (4, Number::Float),
        "double" => (8, Number::Float),
        _ => panic!("no type {name}"),
    };
    layout(name, bytes, Shape::Scalar(number))
}

fn floats(lanes: u64) -> Layout {
    let shape = Shape::Vector(scalar("float").into(), lanes);
    layout(
        &format!("float{lanes}"),
        4 * lanes.next_power_of_two(),
        shape,
    )
}

fn record(bytes: u64, fields: &[(&str, u64, Layout)]) -> Layout {
    let own =
        |(name, offset, field): &(&str, u64, Layout)| (name.to_string(), *offset, field.clone());
    layout(
        "Item",
        bytes,
        Shape::Struct(fields.iter().map(own).collect()),
    )
}

fn pointer(layout: Layout) -> Parameter {
    Parameter {
        name: "v".to_owned(),
        space: Some(Space::Global),
        layout,
        declared: Location::default(),
        read: Some(Location::default()),
        written: None,
        reinterpreted: false,
    }
}

fn output(layout: Layout) -> Parameter {
    let mut parameter = pointer(layout);
    parameter.written = parameter.read.take();
    parameter
}

/// From NumPy's short form, such as `f4` or `>i8`.
fn dtype(code: &str) -> Value {
    let (kind, bytes) = code.trim_start_matches('>').split_at(1);
    let (bytes, swapped) = (bytes.parse::<u64>().unwrap(), code.starts_with('>'));
    json!({"kind": kind, "bytes": bytes, "count": 1, "swapped": swapped, "fields": []})
}

fn structured(bytes: u64, fields: &[(&str, u64, &str)]) -> Value {
    let mut whole = dtype(&format!("V{bytes}"));
    let field = |&(name, offset, code): &(&str, u64, &str)| json!([name, offset, dtype(code)]);
    whole["fields"] = fields.iter().map(field).collect();
    whole
}

fn host(origin: &str, dtype: Value, shape: &[u64]) -> HostType {
    let facts = json!({"origin": origin, "dtype": dtype, "shape": shape, "location": null});
    HostType::parse(&facts.to_string()).unwrap()
}

fn verdict(layout: Layout, dtype: Value, shape: &[u64]) -> Option<Finding> {
    compare("k", &pointer(layout), &host("upload", dtype, shape))
}

fn id_and_mass() -> Layout {
    record(
        16,
        &[("id", 0, scalar("int")), ("mass", 8, scalar("double"))],
    )
}

fn xy() -> Layout {
    record(8, &[("x", 0, scalar("float")), ("y", 4, scalar("float"))])
}

#[test]
fn mismatches_give_their_numbers_and_a_fix() {
    let packed = structured(12, &[("id", 0, "i4"), ("mass", 4, "f8")]);
    let single = structured(16, &[("id", 0, "i4"), ("mass", 8, "f4")]);
    let swapped = structured(8, &[("y", 0, "f4"), ("x", 4, "f4")]);
    let xyz = structured(12, &[("x", 0, "f4"), ("y", 4, "f4"), ("z", 8, "f4")]);
    let cases: [(_, _, &[u64], _, _); 12] = [
        (scalar("float"), dtype("f8"), &[8], "float64", "np.float32"),
        (scalar("int"), dtype("i8"), &[8], "int64", "np.int32"),
        (scalar("int"), dtype("f4"), &[8], "float32", "np.int32"),
        (scalar("int"), dtype("b1"), &[8], "bool", "np.int32"),
        (scalar("int"), dtype(">i4"), &[8], "order", "newbyteorder"),
        (floats(2), dtype("c16"), &[8], "complex128", "np.float32"),
        (
            floats(3),
            dtype("f4"),
            &[8, 3],
            "12 bytes, not 16",
            "vload3",
        ),
        (floats(3), dtype("f4"), &[15], "12 bytes, not 16", "vload3"),
        (
            id_and_mass(),
            packed,
            &[8],
            "byte 4 on the host and 8",
            "[0, 8]",
        ),
        (id_and_mass(), single, &[8], "float32 `mass`", "np.float64"),
        (xy(), swapped, &[8], "`x` is at byte 4", "[0, 4]"),
        (
            xy(),
            xyz,
            &[8],
            "12 bytes on the host and 8",
            "\"itemsize\": 8",
        ),
    ];
    for (layout, dtype, shape, message, help) in cases {
        let finding = verdict(layout, dtype, shape).expect(message);
        assert_eq!(finding.severity, Severity::Error);
        assert!(finding.message.contains(message), "{finding:?}");
        assert!(finding.help.contains(help), "{finding:?}");
    }
}

#[test]
fn right_and_deliberate_types_are_silent() {
    let aligned = structured(16, &[("key", 0, "u4"), ("weight", 8, "f8")]);
    let lanes = [
        ("s0", 0, "f4"),
        ("s1", 4, "f4"),
        ("s2", 8, "f4"),
        ("padding0", 12, "f4"),
    ];
    let cases: [(_, _, &[u64]); 13] = [
        (scalar("int"), dtype("u4"), &[8]),
        (scalar("float"), dtype("u1"), &[8]),
        (scalar("float"), structured(16, &lanes), &[8]),
        (scalar("char"), dtype("b1"), &[8]),
        (scalar("char"), dtype("f8"), &[8]),
        (scalar("half"), dtype("u2"), &[8]),
        (layout("void", 1, Shape::Opaque), dtype("f8"), &[8]),
        (floats(2), dtype("c8"), &[8]),
        (floats(3), dtype("f4"), &[6, 4]),
        (floats(3), structured(16, &lanes), &[8]),
        (floats(4), dtype("f4"), &[12]),
        (xy(), dtype("f4"), &[8]),
        (id_and_mass(), aligned, &[8]),
    ];
    for (layout, dtype, shape) in cases {
        assert_eq!(verdict(layout, dtype, shape), None);
    }
}

#[test]
fn floats_as_unsigned_words_are_a_warning_unless_the_source_shows_why() {
    let floats = host("upload", dtype("f4"), &[8]);
    let mut parameter = pointer(scalar("uint"));
    let severity = |parameter: &Parameter| Some(compare("k", parameter, &floats)?.severity);
    assert_eq!(severity(&parameter), Some(Severity::Warning));
    parameter.read.as_mut().unwrap().source = "x = as_float(v[i]);".to_owned();
    assert_eq!(severity(&parameter), None);
}

#[test]
fn an_output_is_judged_when_it_is_read_back() {
    let mut contents = Contents::default();
    contents.describe(host("upload", dtype("i4"), &[8]));
    assert_eq!(contents.launch("k", &output(scalar("float"))), None);
    assert_eq!(contents.launch("k", &pointer(scalar("float"))), None);
    let finding = contents.describe(host("download", dtype("f8"), &[8]));
    assert!(finding.unwrap().message.contains("back as float64"));
}

#[test]
fn an_array_binds_its_buffer_until_it_is_viewed_as_another_type() {
    let mut contents = Contents::default();
    contents.describe(host("allocation", dtype("f8"), &[8]));
    assert!(contents.launch("k", &output(scalar("float"))).is_some());
    contents.describe(host("view", dtype("f4"), &[16]));
    assert_eq!(contents.launch("k", &output(scalar("float"))), None);
    assert_eq!(contents.describe(host("download", dtype("f8"), &[8])), None);
    contents.describe(host("allocation", dtype("i4"), &[16]));
    assert!(contents.launch("k", &pointer(scalar("float"))).is_some());
}
