//! Text on its way to a person. Sources, names and drivers' logs may hold characters that steer a
//! terminal, so [`terminal`](crate::terminal) and [`Output`](crate::output::Output) pass all that
//! they show through here, and no command need think of it.

use clamber_report::{Style, harmless};

/// Replaces what could steer a terminal with characters that show. Coloured text keeps the codes
/// that set colours; whatever coloured it must have replaced those in the text that it quotes.
pub fn visible(text: &str, style: Style) -> String {
    let text = text.replace("\r\n", "\n");
    let mut shown = String::with_capacity(text.len());
    let mut rest = text.as_str();
    while style == Style::Coloured
        && let Some(start) = rest.find("\x1b[")
    {
        let (before, from) = rest.split_at(start);
        let end = from[2..].trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        shown += &harmless(before);
        rest = end.strip_prefix('m').unwrap_or(end);
        let code = &from[..from.len() - rest.len()];
        shown += &match end.starts_with('m') {
            true => code.to_owned(),
            false => harmless(code),
        };
    }
    shown + &harmless(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_colours_pass_and_only_in_coloured_text() {
        let text = "\x1b[1;31mred\x1b[0m\t\x1b[2J\x1b]0;é\x07\u{9b}m\u{202e}\r\r\n\x1b[";
        let rest = "\t␛[2J␛]0;é␇\u{fffd}m\u{fffd}␍\n␛[";
        let coloured = format!("\x1b[1;31mred\x1b[0m{rest}");
        assert_eq!(visible(text, Style::Coloured), coloured);
        assert_eq!(visible(text, Style::Plain), format!("␛[1;31mred␛[0m{rest}"));
    }
}
