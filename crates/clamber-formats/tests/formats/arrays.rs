use clamber_formats::Coordinates::{F32, F64};
use npyz::{Order, WriteOptions, WriterBuilder};

use crate::{assert_refused, coordinates, read};

pub fn npy<T: npyz::Serialize>(dtype: &str, order: Order, shape: &[u64], values: &[T]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let options = WriteOptions::new().dtype(npyz::DType::Plain(dtype.parse().unwrap()));
    let mut writer = options
        .order(order)
        .shape(shape)
        .writer(&mut bytes)
        .begin_nd()
        .unwrap();
    values.iter().for_each(|value| writer.push(value).unwrap());
    writer.finish().unwrap();
    bytes
}

pub fn raw_npy(dtype: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header =
        format!("{{'descr': {dtype}, 'fortran_order': {fortran_order}, 'shape': {shape}}}\n");
    [
        b"\x93NUMPY\x02\x00",
        &(header.len() as u32).to_le_bytes()[..],
        header.as_bytes(),
        data,
    ]
    .concat()
}

pub fn fvecs(vectors: &[&[f32]]) -> Vec<u8> {
    let encode = |vector: &&[f32]| {
        let values = vector.iter().flat_map(|value| value.to_le_bytes());
        (vector.len() as u32)
            .to_le_bytes()
            .into_iter()
            .chain(values)
            .collect::<Vec<_>>()
    };
    vectors.iter().flat_map(encode).collect()
}

#[test]
fn npy_of_every_type_order_and_endianness() {
    macro_rules! check {
        ($($kind:ty: $code:literal => $precision:ident),*) => {$(
            for endian in ['<', '>'] {
                for (order, stored) in
                    [(Order::C, [1, 2, 3, 4, 5, 6]), (Order::Fortran, [1, 4, 2, 5, 3, 6])]
                {
                    let dtype = format!("{endian}{}", $code);
                    let file = npy(&dtype, order, &[2, 3], &stored.map(|value: i16| value as $kind));
                    let expected = $precision(vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
                    assert_eq!(coordinates("a.npy", &file), expected, "{dtype}");
                    let picked = read("a.npy", &file, Some("2,0")).unwrap().coordinates;
                    assert_eq!(picked, $precision(vec![3.0, 1.0, 6.0, 4.0]), "{dtype}");
                }
            }
        )*};
    }
    check!(i8: "i1" => F32, u8: "u1" => F32, f32: "f4" => F32, f64: "f8" => F64, i32: "i4" => F64);
    check!(u16: "u2" => F64, u32: "u4" => F64, i64: "i8" => F64, u64: "u8" => F64);
    assert_eq!(
        coordinates("a.npy", npy(">i2", Order::C, &[1], &[-300i16])),
        F64(vec![-300.0])
    );
    let halves = raw_npy("'<f2'", "False", "(1, 2)", &[0x00, 0x3c, 0x00, 0xc1]);
    assert_eq!(coordinates("a.npy", halves), F32(vec![1.0, -2.5]));
}

#[test]
fn npy_records_give_their_named_members() {
    let data = [&b"ab"[..], &2f32.to_be_bytes(), &1f32.to_le_bytes()].concat();
    let file = raw_npy(
        "[('id', '|S2'), ('y', '>f4'), ('x', '<f4')]",
        "False",
        "(1,)",
        &data,
    );
    assert_eq!(coordinates("a.npy", file), F32(vec![1.0, 2.0]));
}

#[test]
fn npy_types_need_no_byte_order() {
    let data = [1f32, 2.0].map(f32::to_le_bytes).concat();
    for (dtype, shape) in [
        ("'f4'", "(1, 2)"),
        ("\"=f4\"", "(1, 2)"),
        ("[('x', 'f4'), ('y', '|f4')]", "(1,)"),
    ] {
        let file = raw_npy(dtype, "False", shape, &data);
        assert_eq!(coordinates("a.npy", file), F32(vec![1.0, 2.0]), "{dtype}");
    }
}

#[test]
fn npy_faults_are_named() {
    for order in ["False", "True"] {
        let file = raw_npy("'<f8'", order, "(18446744073709551615, 3)", &[0; 48]);
        assert_refused("a.npy", file, "truncated");
    }
    let nested = "[')', ".repeat(200) + &"]".repeat(200);
    for (dtype, shape, cause) in [
        (
            "'<f4'",
            "(1, 99999999999)",
            "99999999999 values for each point",
        ),
        ("'<f4'", "(5, 0)", "0 values for each point"),
        ("'<f4'", "(2, 2, 3)", "shape [2, 2, 3]"),
        ("'<c8'", "(1, 1)", "dtype \"<c8\""),
        ("'<U1'", "(1, 1)", "dtype \"<U1\""),
        ("'|O'", "(1, 1)", "dtype \"|O\""),
        (&nested, "(1, 1)", "header is not valid"),
    ] {
        assert_refused("a.npy", raw_npy(dtype, "False", shape, &[]), cause);
    }
    assert_refused(
        "a.npy",
        b"\x93NUMPY\x02\x00\xff\xff\xff\xff",
        "claims 4294967295 bytes",
    );
}

#[test]
fn fvecs_must_agree_on_a_length() {
    let file = fvecs(&[&[1.0, 2.0], &[3.0, 4.0]]);
    assert_eq!(coordinates("a.fvecs", &file), F32(vec![1.0, 2.0, 3.0, 4.0]));
    assert_refused("a.fvecs", &file[..21], "ends within vector 1");
    assert_refused(
        "a.fvecs",
        fvecs(&[&[1.0, 2.0], &[3.0]]),
        "vector 1 has 1 dimensions",
    );
    assert_refused(
        "a.fvecs",
        i32::MAX.to_le_bytes(),
        "2147483647 values for each point",
    );
}
