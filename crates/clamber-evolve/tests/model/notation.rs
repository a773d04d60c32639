//! How formulas and names read.

use std::collections::HashSet;

use clamber_evolve::{Formula, Notation};

use crate::{model, postfix, strings, symbols};

fn export(names: &[&str], words: &str, notation: Notation) -> String {
    let model = model(&strings(names), &Formula::constant(0.0));
    model.export(&postfix(words), notation)
}

#[test]
fn sympy_text_has_only_the_brackets_and_signs_that_it_needs() {
    for (words, text) in [
        ("x y add z add", "x + y + z"),
        ("x y z add add", "y + z + x"),
        ("x y z sub sub", "x - (y - z)"),
        ("x y z mul mul", "x*(y*z)"),
        ("x y square div", "x/y**2"),
        ("x y -2.5 mul add", "x - 2.5*y"),
        ("x y -2.5 div sub", "x + y/2.5"),
        ("-2.5 x add", "x - 2.5"),
        ("x y add -2 mul", "-2.0*(x + y)"),
        ("-2 x pow", "(-2.0)**x"),
        ("x -2 pow", "x**(-2.0)"),
        ("x square square", "(x**2)**2"),
        ("-3 x mul square", "(-3.0*x)**2"),
        ("x abs log 1e-7 mul 1e20 add", "1e-7*log(abs(x)) + 1e20"),
        ("0.30000000000000004", "0.30000000000000004"),
    ] {
        assert_eq!(export(&["x", "y", "z"], words, Notation::Sympy), text);
    }
}

#[test]
fn display_rounds_constants() {
    let formula = postfix("1234.5678 x mul -0.000012345678 add");
    let display = |digits| formula.display(&strings(&["a b"]), digits);
    assert_eq!(display(0), "1000.0*a_b - 1e-5");
    assert_eq!(display(3), "1230.0*a_b - 1.23e-5");
    assert_eq!(display(usize::MAX), "1234.5678*a_b - 1.2345678e-5");
    let largest = Formula::constant(f64::MAX).display(&[], 3);
    assert_eq!(largest.parse(), Ok(f64::MAX));
}

#[test]
fn names_are_kept_where_they_can_be() {
    let (names, expected): (Vec<_>, Vec<_>) = [
        ("E", "E"),
        ("gamma", "gamma"),
        ("θ", "θ"),
        ("Größe", "Größe"),
        ("Flow rate (m3/s)", "Flow_rate_m3_s"),
        ("lambda", "lambda_"),
        ("log", "log_2"),
        ("log_", "log_"),
        ("2nd try", "x_2nd_try"),
        ("", "column_9"),
        ("%", "column_10"),
        ("m²", "m2"),
        ("a b", "a_b_3"),
        ("a_b", "a_b"),
        ("a_b_2", "a_b_2"),
    ]
    .into_iter()
    .unzip();
    assert_eq!(symbols(&strings(&names)), expected);
}

#[test]
fn random_names_get_different_symbols_that_need_no_further_change() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..200 {
        let mut character = |_| match random.u8(..4) {
            0 => random.char(..'\u{3000}'),
            _ => random.choice(['a', '_', '2', ' ', '\u{308}', '²']).unwrap(),
        };
        let name = |index: usize| String::from_iter((0..index % 5).map(&mut character));
        let mapped = symbols(&Vec::from_iter((0..20).map(name)));
        assert_eq!(HashSet::<&String>::from_iter(&mapped).len(), mapped.len());
        assert_eq!(symbols(&mapped), mapped);
    }
}

#[test]
fn ten_thousand_names_with_one_stem_are_numbered() {
    let marks = |index: u32| format!("{index:b}").replace('0', "!").replace('1', "?");
    let names = Vec::from_iter((0..10_000).map(|index| format!("a{}", marks(index))));
    assert_eq!(Formula::variable(9_999).display(&names, 4), "a_10000");
}

#[test]
fn latex_is_for_reading() {
    for (words, text) in [
        ("x -2.718281828 mul 3 add", r"3 - 2.718281828 \cdot x"),
        ("1.0000199 x pow", r"1.0000199^{x}"),
        ("x 1699999975 sub", r"x - 1.699999975 \cdot 10^{9}"),
        ("x 1 add x sqrt div", r"\frac{x + 1}{\sqrt{x}}"),
        ("x 2 div square", r"\left(\frac{x}{2}\right)^{2}"),
        ("1.5e-7 x pow", r"\left(1.5 \cdot 10^{-7}\right)^{x}"),
        ("x -0.5 pow 1e6 add", r"x^{-0.5} + 10^{6}"),
        ("x abs log", r"\ln\left(\left|x\right|\right)"),
        ("y tanh", r"\tanh\left(\Delta\text{T (K)}\right)"),
        (
            "z",
            r"\text{\$5\% a\_b\textasciicircum{}\{\textbackslash{}c\} d}",
        ),
    ] {
        let names = ["x", "ΔT (K)", "$5% a_b^{\\c}\nd"];
        assert_eq!(export(&names, words, Notation::Latex), text);
    }
}

#[test]
fn c_takes_only_the_columns_that_it_reads() {
    let names = ["Flow (m3/s)", "unused", "double"];
    let text = export(&names, "z 1 sub square x abs div", Notation::C);
    let expected = r#"
//   x0_Flow_m3_s: "Flow (m3/s)"
//   x2_double: "double"
double predict(double x0_Flow_m3_s, double x2_double)
{
    const double t0 = x2_double - 1.0;
    return t0*t0/fabs(x0_Flow_m3_s);
}
"#;
    assert!(text.ends_with(expected), "{text}");
}

#[test]
fn a_column_that_the_model_lacks_is_named_by_its_number() {
    for (notation, part) in [
        (Notation::Sympy, "column_2 + column_2_"),
        (Notation::Latex, r"\text{column 2}"),
        (Notation::C, "predict(double x0_column_2, double x2)"),
        (Notation::OpenCl, "predict(x0_column_2[row], x2[row])"),
    ] {
        let text = export(&["column_2"], "x z add", notation);
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn the_deepest_formula_is_written() {
    let text = export(&["x"], &format!("x{}", " sin".repeat(999)), Notation::Sympy);
    assert_eq!(text, format!("{}x{}", "sin(".repeat(999), ")".repeat(999)));
}
