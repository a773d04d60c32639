//! Choosing columns by number or by name.

use std::fmt;
use std::str::FromStr;

use crate::error::{Error, Result, quoted};

/// A list of columns as a user writes it: `0,1,2`, `x,y,z` or `1-128`.
#[derive(Clone, Debug)]
pub struct Columns {
    items: Vec<String>,
    only_if_named: bool,
}

impl FromStr for Columns {
    type Err = Error;

    fn from_str(list: &str) -> Result<Self> {
        let items: Vec<_> = list.split(',').map(|item| item.trim().to_owned()).collect();
        if items.iter().any(String::is_empty) {
            return Err(Error::new(
                "expected column numbers or names, such as 0,1,2 or x,y,z",
            ));
        }
        Ok(Self {
            items,
            only_if_named: false,
        })
    }
}

impl fmt::Display for Columns {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.items.join(","))
    }
}

impl Columns {
    /// The same list, for a file other than a table, which keeps its default unless it has
    /// all of these names.
    pub fn only_if_named(&self) -> Self {
        Self {
            only_if_named: true,
            ..self.clone()
        }
    }

    /// Whether the list is meant for columns with these names.
    pub(crate) fn applies_to(&self, names: &[String]) -> bool {
        let is_named = |item: &String| !matches!(find(names, item), Ok(None));
        !self.only_if_named || self.items.iter().all(is_named)
    }

    /// The columns that are listed by name, which calls for a header.
    pub(crate) fn names(&self) -> Vec<String> {
        let names = self.items.iter().filter(|item| parse_range(item).is_none());
        names.cloned().collect()
    }

    /// The positions of the listed columns among `width`. `names` is empty if they have none.
    pub fn resolve(&self, width: usize, names: &[String]) -> Result<Vec<usize>> {
        // A name may have commas of its own.
        if self.items.len() > 1
            && let Ok(Some(position)) = find(names, &self.items.join(","))
        {
            return Ok(vec![position]);
        }
        let mut positions = Vec::new();
        let mut listed = vec![false; width];
        for item in &self.items {
            let (first, last) = match parse_range(item) {
                Some(range) if !names.contains(item) => range,
                _ => {
                    let position = find(names, item)?.ok_or_else(|| unknown(names, item))?;
                    (position, position)
                }
            };
            if last >= width {
                return Err(Error::new(format!(
                    "there is no column {last}: the file has {width} columns, counted from 0"
                )));
            }
            for (position, listed) in (first..).zip(&mut listed[first..=last]) {
                if std::mem::replace(listed, true) {
                    return Err(Error::new(format!("column {position} is listed twice")));
                }
                positions.push(position);
            }
        }
        Ok(positions)
    }
}

fn parse_range(item: &str) -> Option<(usize, usize)> {
    let (first, last) = item.split_once('-').unwrap_or((item, item));
    Some((first.parse().ok()?, last.parse().ok()?)).filter(|(first, last)| first <= last)
}

/// The column with this name. Letter case, spaces and underscores count only where they tell two
/// columns apart.
pub(crate) fn find(names: &[String], wanted: &str) -> Result<Option<usize>> {
    let matching = |same: &dyn Fn(&str) -> bool| -> Vec<usize> {
        (0..names.len())
            .filter(|&column| same(&names[column]))
            .collect()
    };
    let mut found = matching(&|name| name == wanted);
    if found.is_empty() {
        found = matching(&|name| name.to_lowercase() == wanted.to_lowercase());
    }
    let loose = loosely(wanted);
    if found.is_empty() && !loose.is_empty() {
        found = matching(&|name| loosely(name) == loose);
    }
    match found[..] {
        [] => Ok(None),
        [column] => Ok(Some(column)),
        [first, second, ..] => Err(Error::new(format!(
            "columns {first} and {second} are both named {}; pick one by number",
            quoted(wanted)
        ))),
    }
}

/// A name without what [`find`] overlooks.
pub(crate) fn loosely(name: &str) -> String {
    (name.to_lowercase()).replace(|it: char| it.is_whitespace() || it == '_', "")
}

/// The name that is a few slips of the keyboard from `wanted`, or else begins with it.
fn nearest<'a>(names: &'a [String], wanted: &str) -> Option<&'a String> {
    const LONGEST_COMPARED: usize = 100;
    let wanted = loosely(wanted);
    let most_slips = (wanted.chars().count() / 3).min(2);
    let distance = |name: &'a String| {
        let loose =
            Some(loosely(name)).filter(|it| it.len().max(wanted.len()) <= LONGEST_COMPARED)?;
        let slips = strsim::osa_distance(&wanted, &loose);
        (slips <= most_slips || loose.starts_with(&wanted)).then_some((slips, name))
    };
    let (_, name) = (names.iter().filter_map(distance)).min_by_key(|(slips, _)| *slips)?;
    Some(name)
}

pub(crate) fn unknown(names: &[String], wanted: &str) -> Error {
    let known = match (names, nearest(names, wanted)) {
        ([], _) => "the columns have no names, so pick them by number".to_owned(),
        (_, None) => format!("the columns are {}", list(names)),
        (_, Some(near)) => format!(
            "the columns are {}; did you mean {}?",
            list(names),
            quoted(near)
        ),
    };
    Error::new(format!("no column is named {}: {known}", quoted(wanted)))
}

/// The first few names, for a message.
pub(crate) fn list(names: &[String]) -> String {
    const SHOWN: usize = 12;
    let mut shown: Vec<_> = names.iter().take(SHOWN).map(quoted).collect();
    if names.len() > SHOWN {
        shown.push(format!("and {} more", names.len() - SHOWN));
    }
    shown.join(", ")
}

/// The words of a name in lower case, so that `FromNodeId` and `from_node_id` are alike.
pub(crate) fn words_of(name: &str) -> Vec<String> {
    let (mut spaced, mut was_lower) = (String::new(), false);
    for letter in name.chars() {
        spaced.extend((was_lower && letter.is_uppercase()).then_some(' '));
        spaced.extend(letter.to_lowercase());
        was_lower = letter.is_lowercase();
    }
    let words = spaced.split(|it: char| !it.is_alphanumeric());
    words
        .filter(|it| !it.is_empty())
        .map(String::from)
        .collect()
}
