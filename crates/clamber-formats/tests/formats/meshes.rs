use clamber_formats::Coordinates::F64;

use crate::{assert_refused, coordinates, read};

pub const OBJ: &str = "# a mesh\nmtllib a.mtl\nvn 0 0 1\nv 1 2 3\nvt 0 1\nv\t4 5 6 0.5 # unused\n\
    g side\nv 7 8 9.25 1 0 0\nf 1//1 3//1 1//1\n";
pub const OFF: &str = "OFF\n# a mesh\n3 1 0\n1 2 3\n\n4 5 6 # unused\n7 8 9.25\n3 0 2 0 255 0 0\n";

fn expected() -> clamber_formats::Coordinates {
    F64(vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.25])
}

#[test]
fn a_mesh_gives_all_its_vertices_whatever_its_name() {
    for name in ["a.obj", "a.off", "a.txt", "a"] {
        assert_eq!(coordinates(name, OBJ), expected(), "{name}");
        assert_eq!(coordinates(name, OFF), expected(), "{name}");
    }
}

#[test]
fn obj_may_continue_lines_and_have_other_statements() {
    let file = OBJ.replace("v 1 2", "extra 1 2 3\nf 1 \\\n2 3\nv 1 \\\n 2");
    assert_eq!(coordinates("a.obj", file), expected());
}

#[test]
fn colours_and_normals_can_be_picked() {
    for file in [
        "v 1 2 3 7 8 9\n",
        "COFF 1 0 0\n1 2 3 7 8 9 255\n",
        "STCNOFF\n1 0\n1 2 3 0 0 1 7 8 9 0 0\n",
    ] {
        let points = read("a", file, Some("z,green")).unwrap();
        assert_eq!(points.coordinates, F64(vec![3.0, 8.0]), "{file}");
    }
    let error = read("a", "v 1 2 3 7 8 9\nv 1 2 3\n", Some("red")).unwrap_err();
    assert_eq!(error, "line 2: expected 6 values, but found 3");
}

#[test]
fn off_has_many_headers() {
    for header in [
        "OFF3 1 0",
        "OFF 3 1 3",
        "3 1 0",
        "nOFF\n3\n3 1 0",
        "nOFF 3 3 1 0",
    ] {
        let file = OFF.replace("OFF\n# a mesh\n3 1 0", header);
        assert_eq!(coordinates("a.off", file), expected(), "{header}");
    }
    assert_eq!(
        coordinates("a", "nOFF\n2\n1 0 0\n1 2\n"),
        F64(vec![1.0, 2.0])
    );
    assert_eq!(
        coordinates("a", "4OFF\n1 0 0\n1 2 3 1\n"),
        F64(vec![1.0, 2.0, 3.0])
    );
    let file = "4OFF\n1 0 0\n1 2 3 4\n";
    assert_refused("a", file, "line 3: w is not 1");
    assert_eq!(read("a", file, Some("x,y,z,w")).unwrap().dimensions, 4);
}

#[test]
fn faults_are_named() {
    for (counts, cause) in [
        ("4 1 0", "line 8: expected 3 values"),
        ("2 2 0", "line 7: \"7 8 9.25\" is not a face"),
        ("3 2 0", "promises 2 faces, but it ends after 1"),
        ("3 0 0", "line 8: the file holds more rows"),
        (
            "3 -1 0",
            "line 3: \"3 -1 0\" is not a valid OFF header line",
        ),
    ] {
        assert_refused("a.off", OFF.replace("3 1 0", counts), cause);
    }
    assert_refused("a", "OFF\n9000000000000 0 0\n1 2 3\n", "ends after 1");
    assert_refused("a", "OFF BINARY\n\0\0\0\x01", "binary OFF");
    for (vertex, cause) in [
        ("v 1 2", "line 4: expected 3 values"),
        ("v 1 2,5 3", "line 4: \"2,5\" is not a number"),
        ("v1 2 3", "line 4: \"v1 2 3\" is not an OBJ statement"),
    ] {
        assert_refused("a.obj", OBJ.replace("v 1 2 3", vertex), cause);
    }
}

#[test]
fn other_formats_are_refused_by_name_but_tables_are_not() {
    assert_refused(
        "a.txt",
        "solid a\nfacet normal 0 0 1\n",
        "this is an STL mesh",
    );
    assert_refused("a.ply", b"ASTM-E57\0", "this is E57");
    for name in ["a.obj", "a.las", "a.bin", "a.vtk"] {
        assert_eq!(coordinates(name, "1 2 3\n4 5 6\n7 8 9.25\n"), expected());
    }
}
