//! Naming a file's format, so that a reader can take it or refuse it by that name.
//!
//! A text file is named by what it holds and never by its extension alone, so a table stays a
//! table whatever it is called.

use std::path::Path;

use crate::input::{BLOCK, Input, extension, lines, parse_count, words};
use Mark::{Binary, Extension, Magic, Subtype, Text};

pub(crate) const FVECS: &str = "fvecs";
pub(crate) const LAS: &str = "LAS or LAZ";
pub(crate) const MATRIX_MARKET: &str = "Matrix Market";
pub(crate) const NPY: &str = "a NumPy array (NPY)";
pub(crate) const NPZ: &str = "a NumPy archive (NPZ)";
pub(crate) const OBJ: &str = "an OBJ mesh";
pub(crate) const OFF: &str = "an OFF mesh";
pub(crate) const PCD: &str = "PCD";
pub(crate) const PLY: &str = "PLY";
pub(crate) const XLSX: &str = "an Excel workbook (.xlsx)";
pub(crate) const ZIP: &str = "a zip archive";

const HDF5: &str = "HDF5";
const JSON: &str = "JSON";
const OFFICE: &str = "an old Microsoft Office file, such as .xls";
const XML: &str = "XML";

/// The lines of a file's beginning, trimmed and in lower case, without the blank ones.
type Lines<'a> = [&'a [u8]];

/// What tells a format.
enum Mark {
    /// The file is not text and begins with one of these.
    Magic(&'static [&'static [u8]]),
    /// The file is not text and its first bytes pass this test.
    Binary(fn(&[u8]) -> bool),
    /// The first lines pass this test.
    Text(fn(&Lines) -> bool),
    /// The content is of this more general format, and the extension tells the rest.
    Subtype(&'static str),
    /// The file is not text, and nothing but the extension tells.
    Extension,
}

/// Each format's name, extensions and mark. The first that fits counts.
#[rustfmt::skip]
const FORMATS: &[(&str, &str, Mark)] = &[
    // Points and meshes
    (PLY, "ply", Text(is_ply)),
    (PCD, "pcd", Text(is_pcd)),
    (OBJ, "", Text(is_obj)),
    (OFF, "off", Text(is_off)),
    (LAS, "las laz", Magic(&[b"LASF"])),
    ("E57", "e57", Magic(&[b"ASTM-E57"])),
    ("a PTX scan", "", Text(is_ptx)),
    ("an STL mesh", "stl", Text(is_stl)),
    ("glTF", "glb", Magic(&[b"glTF"])),
    ("glTF", "gltf", Subtype(JSON)),
    ("Draco", "drc", Magic(&[b"DRACO"])),
    ("FBX", "fbx", Magic(&[b"Kaydara FBX"])),
    ("VTK", "", Text(|text| begins(text, "# vtk datafile"))),
    ("VTK", "vtk vti vtp vtr vts vtu", Subtype(XML)),
    ("a Gmsh mesh", "", Text(|text| begins(text, "$meshformat"))),
    ("VRML", "", Text(|text| begins(text, "#vrml v"))),
    ("STEP", "", Text(|text| begins(text, "iso-10303-21;"))),
    ("DXF", "dxf", Text(is_dxf)),
    ("DWG", "dwg", Extension),
    ("a ROS bag", "bag mcap", Magic(&[b"#ROSBAG", b"\x89MCAP"])),
    ("raw binary data, such as a KITTI scan", "bin raw", Extension),
    // Maps
    ("a shapefile", "shp shx", Magic(&[b"\0\0\x27\x0a"])),
    ("a dBASE table", "dbf", Extension),
    ("GeoJSON", "geojson", Subtype(JSON)),
    ("KML", "kml", Subtype(XML)),
    ("GPX", "gpx", Subtype(XML)),
    ("an Esri ASCII grid", "", Text(is_esri_grid)),
    // Arrays and tables
    (NPY, "npy", Magic(&[b"\x93NUMPY"])),
    (NPZ, "npz", Binary(|start| first_zip_entry(start).is_some_and(|it| it.ends_with(b".npy")))),
    (NPZ, "npz", Subtype(ZIP)),
    (FVECS, "fvecs", Extension),
    ("ivecs", "ivecs", Extension),
    ("bvecs", "bvecs", Extension),
    ("a MATLAB file (MAT)", "mat", Magic(&[b"MATLAB "])),
    (HDF5, "h5 hdf5 hdf", Magic(&[b"\x89HDF"])),
    ("NetCDF", "nc", Magic(&[b"CDF\x01", b"CDF\x02", b"CDF\x05"])),
    ("NetCDF", "nc", Subtype(HDF5)),
    ("FITS", "fits", Magic(&[b"SIMPLE  ="])),
    ("Parquet", "parquet", Magic(&[b"PAR1"])),
    ("Arrow or Feather", "arrow arrows feather", Magic(&[b"ARROW1", b"FEA1"])),
    ("Avro", "avro", Magic(&[b"Obj\x01"])),
    ("a Python pickle", "pkl pickle joblib", Binary(|start| matches!(start, [0x80, 2..=5, 1..=255, ..]))),
    ("a PyTorch file", "pt pth", Subtype(ZIP)),
    ("safetensors", "safetensors", Extension),
    ("R data", "rds rda rdata", Magic(&[b"RDX2\n", b"RDX3\n"])),
    ("Stata data", "dta", Magic(&[b"<stata_dta>"])),
    ("SPSS data", "sav", Magic(&[b"$FL2", b"$FL3"])),
    ("SAS data", "sas7bdat", Extension),
    ("an SQLite database", "sqlite sqlite3 gpkg", Magic(&[b"SQLite format 3\0"])),
    (XLSX, "xlsx xlsm", Subtype(ZIP)),
    ("a binary Excel workbook (.xlsb)", "xlsb", Subtype(ZIP)),
    ("an old Excel workbook (.xls)", "xls", Subtype(OFFICE)),
    ("an encrypted or old Excel workbook", "xlsx xlsm", Subtype(OFFICE)),
    (OFFICE, "xls", Magic(&[b"\xd0\xcf\x11\xe0"])),
    ("an OpenDocument spreadsheet (.ods)", "ods", Binary(is_ods)),
    ("an OpenDocument spreadsheet (.ods)", "ods", Subtype(ZIP)),
    ("a Numbers spreadsheet", "numbers", Subtype(ZIP)),
    // Graphs
    (MATRIX_MARKET, "", Text(is_matrix_market)),
    ("GraphML", "", Text(|text| has_root(text, "<graphml"))),
    ("GEXF", "", Text(|text| has_root(text, "<gexf"))),
    ("GML", "", Text(is_gml)),
    ("DOT", "", Text(is_dot)),
    ("a Pajek network", "", Text(is_pajek)),
    ("GDF", "", Text(|text| begins(text, "nodedef>"))),
    ("a LEDA graph", "", Text(|text| statements(text).next() == Some(b"leda.graph"))),
    // Archives
    (ZIP, "zip", Magic(&[b"PK\x03\x04", b"PK\x05\x06"])),
    ("a tar archive", "tar tgz", Binary(|start| start.get(257..262) == Some(b"ustar"))),
    ("a 7z archive", "7z", Magic(&[b"7z\xbc\xaf"])),
    ("a RAR archive", "rar", Magic(&[b"Rar!\x1a"])),
    ("zstd-compressed data", "zst", Magic(&[b"\x28\xb5\x2f\xfd"])),
    ("xz-compressed data", "xz", Magic(&[b"\xfd7zXZ"])),
    ("bzip2-compressed data", "bz2", Magic(&[b"BZh"])),
    ("LZ4-compressed data", "lz4", Magic(&[b"\x04\x22\x4d\x18"])),
    // Documents and images
    ("PDF", "pdf", Text(|text| begins(text, "%pdf-1.") || begins(text, "%pdf-2."))),
    ("a Word document", "docx", Subtype(ZIP)),
    ("RTF", "", Text(|text| begins(text, "{\\rtf"))),
    ("a PNG image", "png", Magic(&[b"\x89PNG"])),
    ("a JPEG image", "jpg jpeg", Magic(&[b"\xff\xd8\xff"])),
    ("a GIF image", "gif", Magic(&[b"GIF87a", b"GIF89a"])),
    ("a TIFF image", "tif tiff", Magic(&[b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"])),
    ("an image", "bmp webp exr heic pgm ppm pfm", Extension),
    ("a Git LFS pointer", "", Text(|text| begins(text, "version https://git-lfs"))),
    ("HTML", "", Text(|text| begins(text, "<!doctype html") || has_root(text, "<html"))),
    (XML, "", Text(|text| ["<?xml", "<vtkfile", "<svg "].iter().any(|tag| begins(text, tag)))),
    (JSON, "", Text(is_json)),
];

/// Whether `extension`, in lower case, is that of a known format other than a table of text.
pub fn is_format_extension(extension: &str) -> bool {
    (FORMATS.iter()).any(|(_, list, _)| list.split_whitespace().any(|it| it == extension))
}

/// The name of a file's format, worded to follow "this is". `None` for a table of text, and for
/// what is not known. `start` is the first [`BLOCK`] of the file after gzip, decoded or not.
pub(crate) fn format_name(path: &Path, start: &[u8]) -> Option<&'static str> {
    let mut decoded = Input::from_bytes(start.into()).into_text();
    let text = decoded.peek(BLOCK).ok()?.to_ascii_lowercase();
    let is_binary = is_binary(&text);
    let text: Vec<_> = (lines(&text).map(<[u8]>::trim_ascii))
        .filter(|line| !line.is_empty())
        .collect();
    let by_content = FORMATS.iter().find(|(_, _, mark)| match mark {
        Magic(magics) => is_binary && magics.iter().any(|magic| start.starts_with(magic)),
        Binary(fits) => is_binary && fits(start),
        Text(fits) => fits(&text),
        Subtype(_) | Extension => false,
    });
    let by_content = by_content.map(|(name, ..)| *name);

    let extension = extension(path);
    let by_extension = FORMATS.iter().find(|(_, extensions, mark)| {
        (extensions.split_whitespace()).any(|it| Some(it) == extension.as_deref())
            && match mark {
                Subtype(general) => by_content == Some(general),
                _ => is_binary && by_content.is_none(),
            }
    });
    by_extension.map(|(name, ..)| *name).or(by_content)
}

/// Text in a legacy encoding has no control bytes, and text separated by one is valid UTF-8.
fn is_binary(bytes: &[u8]) -> bool {
    let is_control = |byte: &u8| *byte < 0x1a && !byte.is_ascii_whitespace();
    let is_utf8 = str::from_utf8(bytes).map_or_else(|it| it.error_len().is_none(), |_| true);
    bytes.contains(&0) || (!is_utf8 && bytes.iter().any(is_control))
}

fn first_zip_entry(start: &[u8]) -> Option<&[u8]> {
    let header = start.strip_prefix(b"PK\x03\x04")?;
    let length = u16::from_le_bytes(*header.get(22..)?.first_chunk()?);
    header.get(26..26 + usize::from(length))
}

fn is_ods(start: &[u8]) -> bool {
    const MEDIA_TYPE: &[u8] = b"application/vnd.oasis.opendocument.spreadsheet";
    first_zip_entry(start) == Some(b"mimetype") && start[38..].starts_with(MEDIA_TYPE)
}

fn begins(text: &Lines, prefix: &str) -> bool {
    (text.first()).is_some_and(|line| line.starts_with(prefix.as_bytes()))
}

/// The lines that are not comments.
fn statements<'a>(text: &Lines<'a>) -> impl Iterator<Item = &'a [u8]> + Clone {
    let is_comment = |line: &&[u8]| matches!(line, [b'#' | b'%', ..] | [b'/', b'/', ..]);
    text.iter().copied().filter(move |line| !is_comment(line))
}

fn keyword(line: &[u8]) -> &[u8] {
    words(line).next().unwrap_or_default()
}

fn is_among(word: &[u8], list: &str) -> bool {
    list.split(' ').any(|it| it.as_bytes() == word)
}

/// How many numbers a line holds before any comment, or 0 if it holds anything else.
fn numbers(line: &[u8]) -> usize {
    let mut words = words(line).take_while(|word| !word.starts_with(b"#"));
    let count = |count, word| fast_float2::parse::<f64, _>(word).map(|_| count + 1);
    words.try_fold(0, count).unwrap_or(0)
}

/// Whether a line is this keyword and a whole number.
fn declares(line: &[u8], name: &str) -> bool {
    keyword(line) == name.as_bytes() && words(line).nth(1).and_then(parse_count).is_some()
}

fn is_ply(text: &Lines) -> bool {
    matches!(text, [b"ply", next, ..] if is_among(keyword(next), "format comment obj_info element"))
}

fn is_pcd(text: &Lines) -> bool {
    let header = || statements(text).take(12);
    begins(text, "# .pcd")
        || (header().any(|line| is_among(keyword(line), "fields columns"))
            && header().any(|line| declares(line, "points") || declares(line, "width"))
            && header().any(|line| keyword(line) == b"data"))
}

/// Whether a word begins a statement of Wavefront's OBJ.
fn is_obj_keyword(word: &[u8]) -> bool {
    const KEYWORDS: &str = "v vn vt f g o s l p vp vc mtllib usemtl maplib usemap mg cstype deg \
        bmat step curv curv2 surf parm trim hole scrv sp end con bevel c_interp d_interp lod \
        shadow_obj trace_obj ctech stech";
    is_among(word, KEYWORDS)
}

fn is_obj(text: &Lines) -> bool {
    let head = || statements(text).take(200);
    let is_vertex = |line: &[u8]| match line {
        [b'v', b' ' | b'\t', rest @ ..] | [b'v', b'n', b' ', rest @ ..] => numbers(rest) >= 3,
        [b'v', b't', b' ', rest @ ..] => numbers(rest) >= 2,
        _ => false,
    };
    head().all(|line| is_obj_keyword(keyword(line))) && head().any(is_vertex)
}

fn is_off(text: &Lines) -> bool {
    let mut lines = statements(text);
    let first = lines.next().unwrap_or_default();
    let Some(at) = memchr::memmem::find(first, b"off") else {
        return false;
    };
    let (prefix, rest) = (&first[..at], first[at + 3..].trim_ascii());
    // The counts, and a vertex or two.
    let widths: Vec<_> = lines.take(3).map(numbers).collect();
    let is_numeric = !widths.contains(&0) && widths.iter().any(|width| *width > 1);
    let has_counts = matches!(rest, [] | [b'#', ..]) || numbers(rest) > 0;
    prefix.iter().all(|letter| b"stcn4".contains(letter))
        && (rest.starts_with(b"binary") || (has_counts && is_numeric))
}

/// The size of the grid, the scanner's position and axes, and a transformation.
fn is_ptx(text: &Lines) -> bool {
    let widths = text.iter().take(10).map(|line| numbers(line));
    widths.eq([1, 1, 3, 3, 3, 3, 4, 4, 4, 4])
}

fn is_stl(text: &Lines) -> bool {
    matches!(text, [first, second, ..]
        if keyword(first) == b"solid" && words(second).take(2).eq([&b"facet"[..], b"normal"]))
}

/// Pairs of a code and a value, of which code 999 is a comment.
fn is_dxf(text: &Lines) -> bool {
    let mut pairs = text.chunks(2).skip_while(|pair| pair[0] == b"999");
    matches!(pairs.next(), Some([b"0", b"section"]))
}

fn is_esri_grid(text: &Lines) -> bool {
    matches!(text, [first, second, ..] if declares(first, "ncols") && declares(second, "nrows"))
}

fn is_matrix_market(text: &Lines) -> bool {
    let mut comments = text.iter().take_while(|line| line.starts_with(b"%"));
    comments.any(|line| is_among(keyword(line), "%%matrixmarket %matrixmarket"))
}

/// Whether the text is markup that opens this tag near its beginning.
fn has_root(text: &Lines, tag: &str) -> bool {
    let opens = |line: &&[u8]| memchr::memmem::find(line, tag.as_bytes()).is_some();
    begins(text, tag) || (begins(text, "<?xml") && text.iter().take(20).any(opens))
}

fn is_gml(text: &Lines) -> bool {
    let body = statements(text).skip_while(|line| is_among(keyword(line), "creator version"));
    let opening: Vec<_> = body.flat_map(words).take(2).collect();
    matches!(opening[..], [b"graph", b"["] | [b"graph[", _])
}

fn is_dot(text: &Lines) -> bool {
    let head = statements(text).take(2).collect::<Vec<_>>().join(&b' ');
    let Some(brace) = memchr::memchr(b'{', &head) else {
        return false;
    };
    let mut opening = words(&head[..brace]).skip_while(|word| *word == b"strict");
    // NetworkX ends each line of an edge list with `{}` or `{'weight': 1}`.
    opening
        .next()
        .is_some_and(|word| is_among(word, "graph digraph"))
        && (opening.count() <= 1 || head[..brace].contains(&b'"'))
        && !matches!(head.get(brace + 1), Some(b'\'' | b'}'))
}

fn is_pajek(text: &Lines) -> bool {
    let mut body = statements(text).skip_while(|line| keyword(line) == b"*network");
    body.next().is_some_and(|line| declares(line, "*vertices"))
}

/// Whether the text is an array or an object as far as it goes, or one of them on each line.
fn is_json(text: &Lines) -> bool {
    let opens = |text: &[u8]| matches!(text, [b'{' | b'[', ..]);
    if !text.first().is_some_and(|line| opens(line)) {
        return false;
    }
    let text = text.join(&b'\n');
    let mut values = serde_json::Deserializer::from_slice(&text).into_iter::<serde_json::Value>();
    match values.next() {
        Some(Err(error)) => error.is_eof(),
        _ => match &text[values.byte_offset()..] {
            [b'\n', rest @ ..] => opens(rest),
            rest => rest.is_empty(),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(path: &str, start: impl AsRef<[u8]>) -> Option<&'static str> {
        format_name(Path::new(path), start.as_ref())
    }

    #[test]
    fn text_formats_are_named_by_their_content() {
        let ptx = format!("2\n1\n{}{}", "0 0 1\n".repeat(4), "0 0 0 1\n".repeat(4));
        for (text, expected) in [
            ("ply\r\nformat ascii 1.0\r\n", PLY),
            ("COLUMNS x y z\nPOINTS 1\nDATA ascii\n1 2 3\n", PCD),
            ("# cube\nmtllib a.mtl\nv 0 0 0\nf 1 1 1\n", OBJ),
            ("COFF\n1 0 0\n1 2 3 4 5 6 7\n", OFF),
            ("OFF1 0 0\n1 2 3\n", OFF),
            (&ptx, "a PTX scan"),
            ("solid cube\n facet normal 0 0 1\n", "an STL mesh"),
            ("# vtk DataFile Version 3.0\n", "VTK"),
            ("999\nnote\n  0\nSECTION\n", "DXF"),
            ("ncols 2\nnrows 1\n1 2\n", "an Esri ASCII grid"),
            ("%%MatrixMarket matrix array real general\n", MATRIX_MARKET),
            ("<?xml version='1.0'?>\n<graphml>", "GraphML"),
            ("<?xml version='1.0'?><gexf>", "GEXF"),
            ("\u{feff}<?xml version='1.0'?>\n<a/>", XML),
            ("Creator \"me\"\ngraph\n[\n", "GML"),
            ("// a\nstrict digraph \"a b\"\n{\na -> b\n}", "DOT"),
            ("graph{a--b}", "DOT"),
            ("*Network a\n*Vertices 2\n", "a Pajek network"),
            ("[[1, 2],\n [3, 4]]\n", JSON),
            ("{\n \"points\": [1, 2", JSON),
            ("{\"x\": 1}\n{\"x\": 2}\n", JSON),
            ("%PDF-1.7\n", "PDF"),
        ] {
            assert_eq!(name("a.csv", text), Some(expected), "{text}");
        }
    }

    #[test]
    fn binary_formats_are_named_by_their_magic_and_then_by_their_extension() {
        let zip = |entry: &str| {
            let length = (entry.len() as u16).to_le_bytes();
            [
                b"PK\x03\x04",
                &[0; 22][..],
                &length,
                &[0; 2],
                entry.as_bytes(),
            ]
            .concat()
        };
        for (path, start, expected) in [
            ("a.csv", &b"PAR1\x15\0"[..], "Parquet"),
            ("a.ply", b"ASTM-E57\0", "E57"),
            ("a", b"\x80\x04\x95\0", "a Python pickle"),
            ("a.fvecs", &640u32.to_le_bytes(), FVECS),
            ("a.STL.gz", &[0; 84], "an STL mesh"),
            ("a", &zip("points.npy"), NPZ),
            ("a", &zip("points.csv"), ZIP),
            ("a.xlsx", &zip("[Content_Types].xml"), XLSX),
            ("a.gltf", b"{\"asset\": {}}", "glTF"),
        ] {
            assert_eq!(name(path, start), Some(expected), "{path}");
        }
        assert_eq!(name("a.csv", [0; 84]), None);
    }

    #[test]
    fn no_table_is_named_whatever_its_extension() {
        let tables = [
            "1 2 3\n4 5 6\n",
            "2\n1 2 3\n4 5 6\n",
            "[m],[s]\n1,2\n",
            "[1] [2]\n[2] [3]\n",
            "[1]\n2\n3\n",
            "[0,1),5\n[1,2),6\n",
            "[[Rome]] [[Paris]]\n",
            "{a} {b}\n",
            "solid liquid\n1 2\n",
            "PK,x\n1,2\n",
            "PAR1,PAR2\n1,2\n",
            "LASF\u{1}x\n1\u{1}2\n",
            "MATLAB Python\n",
            "ply\n3\n5\n",
            "v t\n1 2\n",
            "v 1 2 3\nw 4 5 6\n",
            "v f\nf g\n",
            "OFF 1 2 3\nON 4 5 6\n",
            "off\n1\n2\n",
            "graph tree\ntree leaf\n",
            "graph tree {}\n",
            "graph tree {'weight': 1}\n",
            "graph tree\ntree leaf {}\n",
            "version points\n1 2\n",
            "<a> <b>\n",
        ];
        for extension in FORMATS.iter().flat_map(|it| it.1.split(' ')) {
            let path = format!("a.{extension}");
            for table in tables {
                assert_eq!(name(&path, table), None, "{path}: {table}");
            }
            assert_eq!(name(&path, b"\xff\xfe1\0,\x002\0\n\0"), None, "{path}");
            assert_eq!(name(&path, b"\xb5m,\xb0C\n1,2\n"), None, "{path}");
        }
    }
}
