//! What a user may say about a table. Each option settles something that a file can leave open.

/// What stands between the fields of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Separator {
    /// One tab.
    Tab = b'\t',
    /// `;`
    Semicolon = b';',
    /// `,`
    Comma = b',',
    /// `|`
    Bar = b'|',
    /// Any run of spaces and tabs.
    Whitespace = b' ',
}

/// What stands before the decimals of a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Decimal {
    /// `1,234.5`
    Point = b'.',
    /// `1.234,5`
    Comma = b',',
}

/// How a table is read. The default is to follow the file, and to refuse what it leaves open.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TableOptions {
    /// What separates the fields.
    pub separator: Option<Separator>,
    /// Whether a row names the columns.
    pub header: Option<bool>,
    /// How many lines at the top are passed over unread.
    pub skip_rows: u64,
    /// How many rows at the end are left out. With 0, no row is suspected of being a total.
    pub skip_footer: Option<usize>,
    /// The decimal mark. Numbers may have thousands separators only if it is given.
    pub decimal: Option<Decimal>,
    /// Further words and numbers that stand for a missing value.
    pub missing: Vec<String>,
    /// Whether lines that begin with a comment mark are comments, even if they could be rows.
    pub comments: Option<bool>,
    /// Whether an integer that a double cannot hold is rounded. Otherwise it is an error.
    pub round_integers: bool,
    /// The name of a workbook's sheet.
    pub sheet: Option<String>,
}
