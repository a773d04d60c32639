use crate::TestDir;

/// No driver is visible, so a check that came after opening the device would exit 3.
#[test]
fn bad_input_exits_2_before_a_device_is_needed() {
    let dir = TestDir::new();
    dir.write("a.csv", "x,y,z\n1,2,3\nnan,0,0\n4,5,6\n");
    dir.write("flat.csv", "1,2\n");
    dir.write("ragged.csv", "1,2\n3,4\n5\n");
    dir.write("wide.csv", format!("{}2\n", "1,".repeat(1024)));
    dir.write("void.csv", "nan,nan\n");
    dir.write("cut.fvecs", [3, 0, 0, 0, 1, 2]);
    for (arguments, cause) in [
        ("a.csv", "--radius"),
        ("a.csv -k 0", "at least 1"),
        ("a.csv -k -1", "at least 1"),
        (
            "a.csv -k 3",
            "a.csv: k is 3, but the number of finite points is only 2",
        ),
        ("a.csv --radius -1", "at least 0"),
        ("a.csv --radius nan", "finite"),
        (
            "a.csv -k 1 --columns x,w",
            "a.csv: no column is named \"w\"",
        ),
        (
            "a.csv -k 1 --queries flat.csv",
            "have 2 dimensions, but the points in a.csv have 3",
        ),
        ("a.csv -k 1 --queries absent.ply", "absent.ply: "),
        (
            "a.csv -k 1 -o absent/out.csv",
            "cannot write to absent/out.csv",
        ),
        ("a.csv -k 1 -o absent/", "is a directory"),
        ("a.csv -k 1 -o .", "cannot write to ."),
        ("a.csv -k 1 -o ./a.csv", "one of the input files"),
        ("a.csv -k 1 -o out.npy", ".npy names another format"),
        ("ragged.csv -k 1", "ragged.csv: line 3: expected 2 fields"),
        ("wide.csv -k 1 --method tree", "at most 1024"),
        ("void.csv --radius 1", "no finite points"),
        ("cut.fvecs -k 1", "cut.fvecs: the file is truncated"),
    ] {
        dir.run_without_driver(&format!("knn {arguments}"))
            .assert_failed(2, cause);
    }
}
