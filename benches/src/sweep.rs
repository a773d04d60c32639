//! The `--sweep` flag: lists of tuning values, and their cartesian product.

use std::str::FromStr;

/// One tuning value, by name.
pub type Setting = (String, usize);

/// The values to try for each of several tuning names.
#[derive(Clone, Debug)]
pub struct Sweep {
    axes: Vec<(String, Vec<usize>)>,
}

impl Sweep {
    /// Every combination of one value for each name. The last name varies fastest.
    pub fn combinations(&self) -> Vec<Vec<Setting>> {
        let mut combinations = vec![Vec::new()];
        for (name, values) in &self.axes {
            let mut longer = Vec::new();
            for start in &combinations {
                for &value in values {
                    longer.push([start.as_slice(), &[(name.clone(), value)]].concat());
                }
            }
            combinations = longer;
        }
        combinations
    }
}

impl FromStr for Sweep {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let axes = text.split_whitespace().map(|axis| {
            let (name, values) = axis
                .split_once('=')
                .ok_or_else(|| format!("`{axis}` is not of the form NAME=VALUE,VALUE"))?;
            let values: Result<_, _> = values.split(',').map(str::parse).collect();
            let values = values.map_err(|error| format!("in `{axis}`: {error}"))?;
            Ok((name.to_owned(), values))
        });
        Ok(Self {
            axes: axes.collect::<Result<_, String>>()?,
        })
    }
}

/// Settings as they are written on the command line.
pub fn describe(settings: &[Setting]) -> String {
    let parts = settings
        .iter()
        .map(|(name, value)| format!("{name}={value}"));
    parts.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sweep_is_the_product_of_its_lists() {
        let sweep: Sweep = "a=1,2  b=3,4".parse().unwrap();
        let lines: Vec<_> = sweep.combinations().iter().map(|c| describe(c)).collect();
        assert_eq!(lines, ["a=1 b=3", "a=1 b=4", "a=2 b=3", "a=2 b=4"]);
    }

    #[test]
    fn a_malformed_list_is_quoted() {
        for text in ["items", "items=", "items=1,x"] {
            assert!(text.parse::<Sweep>().unwrap_err().contains(text));
        }
    }
}
