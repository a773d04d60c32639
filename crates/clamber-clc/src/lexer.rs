//! Lines, comments, tokens, `#include` and `#line`.

use std::ops::Range;

/// The lines of a source. Unlike [`str::lines`], clang takes a lone carriage return to end one.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    let ended = text.split_terminator('\n');
    ended.flat_map(|line| line.strip_suffix('\r').unwrap_or(line).split('\r'))
}

/// Where in `text` the line starts that reads `source` and has this number, as `#line` counts.
pub fn line_start(text: &str, number: u32, source: &str) -> Option<usize> {
    let mut next = 1;
    for line in lines(text) {
        if next == number as usize && line.trim_end() == source.trim_end() {
            return Some(position(text, line));
        }
        next = line_directive(line).map_or(next.saturating_add(1), |(number, _)| number);
    }
    None
}

/// Joins each line that ends with a backslash to the next, as the compiler does before all else.
/// clang allows blanks after the backslash, and takes a lone carriage return to end a line.
fn spliced(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let lines = text.split_inclusive('\n');
    lines
        .map(|line| line.trim_end().strip_suffix('\\').unwrap_or(line))
        .collect()
}

/// Code without comments in which each directive is one line, even if a comment in it had several.
pub fn logical_lines(text: &str) -> String {
    replace_comments(&spliced(text), |_, code| code.push(' '))
}

/// [`logical_lines`], unless a comment is left open, or the text has digraphs or trigraphs that
/// could hide a directive or a bracket.
pub fn plain_logical_lines(text: &str) -> Option<String> {
    // The semicolon survives unless a comment is open.
    let code = replace_comments(&(spliced(text) + "\n;"), |_, code| code.push(' '));
    let has_digraph = ["%:", "<%", "%>", "<:", ":>", "??"].map(|sign| code.contains(sign));
    let is_plain = !has_digraph.contains(&true) && !text.contains("??/");
    is_plain.then_some(code.strip_suffix("\n;")?.to_owned())
}

/// Replaces each comment with spaces, keeping every line and column in place.
pub fn without_comments(text: &str) -> String {
    replace_comments(text, |comment, code| {
        let blank = |byte| {
            if matches!(byte, b'\n' | b'\r') {
                char::from(byte)
            } else {
                ' '
            }
        };
        code.extend(comment.bytes().map(blank));
    })
}

fn replace_comments(text: &str, replace: impl Fn(&str, &mut String)) -> String {
    let mut code = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find(['/', '"', '\'']) {
        code.push_str(&rest[..start]);
        rest = &rest[start..];
        let (length, is_comment) = if rest.starts_with("//") {
            (rest.find(['\n', '\r']).unwrap_or(rest.len()), true)
        } else if let Some(inside) = rest.strip_prefix("/*") {
            (inside.find("*/").map_or(rest.len(), |end| end + 4), true)
        } else if rest.starts_with('/') {
            (1, false)
        } else {
            (literal_length(rest.as_bytes()), false)
        };
        let (token, after) = rest.split_at(length);
        if is_comment {
            replace(token, &mut code);
        } else {
            code.push_str(token);
        }
        rest = after;
    }
    code + rest
}

/// The length of the quoted literal that starts `text`. An unclosed one ends with its line.
fn literal_length(text: &[u8]) -> usize {
    let mut escaped = false;
    for (position, &byte) in text.iter().enumerate().skip(1) {
        if matches!(byte, b'\n' | b'\r') || (byte == text[0] && !escaped) {
            return position + 1;
        }
        escaped = byte == b'\\' && !escaped;
    }
    text.len()
}

/// Splits code that has no comments into words, quoted literals and single other characters.
pub fn tokens(code: &str) -> impl Iterator<Item = &str> {
    let mut rest = code;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let first = rest.chars().next()?;
        let length = match rest.find(|c: char| !c.is_alphanumeric() && c != '_') {
            _ if first == '"' || first == '\'' => literal_length(rest.as_bytes()),
            Some(0) => first.len_utf8(),
            end => end.unwrap_or(rest.len()),
        };
        let token;
        (token, rest) = rest.split_at(length);
        Some(token)
    })
}

/// Where `part`, such as a token, starts in `whole`, of which it is a slice.
pub fn position(whole: &str, part: &str) -> usize {
    part.as_ptr().addr() - whole.as_ptr().addr()
}

/// Whether a token is a name or a keyword.
pub fn is_name(word: &str) -> bool {
    word.starts_with(|first: char| first.is_alphabetic() || first == '_')
}

/// What follows the `#` of a preprocessor line.
pub fn directive(line: &str) -> Option<&str> {
    Some(line.trim_start().strip_prefix('#')?.trim())
}

/// Each preprocessor line of a source: its bytes from the `#` to its last token, and what follows
/// the `#` as one line without comments.
pub fn directives(text: &str) -> Vec<(Range<usize>, String)> {
    let code = without_comments(text);
    let (mut found, mut start) = (Vec::new(), None);
    for line in lines(&code) {
        let first = *start.get_or_insert(position(&code, line.trim_start()));
        if !line.trim_end().ends_with('\\') {
            let span = first..first.max(position(&code, line) + line.trim_end().len());
            if code[span.clone()].starts_with('#') {
                let joined = spliced(&code[span.clone()]);
                found.extend(directive(&joined).map(|it| (span, it.to_owned())));
            }
            start = None;
        }
    }
    found
}

/// The file that an `#include` line names, or the macro that stands for it.
pub fn included_name(line: &str) -> Option<&str> {
    let operand = directive(line)?.strip_prefix("include")?;
    Some(operand.trim().trim_matches(['<', '>', '"']))
}

/// The number, and perhaps the file name, that `#line 7 "name"` or a preprocessor's `# 7 "name"`
/// gives to the next line.
pub fn line_directive(line: &str) -> Option<(usize, Option<String>)> {
    let mut words = tokens(directive(line)?).peekable();
    words.next_if_eq(&"line");
    let number: u32 = words.next()?.parse().ok()?;
    let quoted = words
        .next()
        .and_then(|word| word.strip_prefix('"')?.strip_suffix('"'));
    let name = quoted.map(|name| name.replace("\\\"", "\"").replace("\\\\", "\\"));
    Some((number as usize, name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directives_span_their_continuations_and_no_comment() {
        let text = "a # b\n  # define A \\\r\n 1 /* é\n#no */\n\n#include <x>";
        let found = directives(text).into_iter();
        let found = Vec::from_iter(found.map(|(span, code)| format!("{}|{code}", &text[span])));
        let expected = [
            "# define A \\\r\n 1|define A  1",
            "#include <x>|include <x>",
        ];
        assert_eq!(found, expected);
    }

    #[test]
    fn comments_become_spaces_and_literals_stay() {
        let text = "a /* é\n*/ b / c // d\n\"/* \\\" //\" '\"' /* open";
        assert_eq!(
            without_comments(text),
            "a      \n   b / c     \n\"/* \\\" //\" '\"'        "
        );
    }

    #[test]
    fn any_line_end_ends_a_line_and_its_comment() {
        for end in ["\n", "\r\n", "\r"] {
            let text = ["a // b", "", "c /* d", "*/ e", ""].join(end);
            assert_eq!(
                Vec::from_iter(lines(&text)),
                ["a // b", "", "c /* d", "*/ e"]
            );
            let code = without_comments(&text);
            assert_eq!(
                Vec::from_iter(lines(&code)),
                ["a     ", "", "c     ", "   e"]
            );
        }
    }

    #[test]
    fn literals_are_single_tokens() {
        let found: Vec<_> = tokens("f_1(\"{ x\", '}')→é").collect();
        assert_eq!(found, ["f_1", "(", "\"{ x\"", ",", "'}'", ")", "→", "é"]);
    }

    #[test]
    fn line_directives_are_read_in_both_forms() {
        let named = |number, name: &str| Some((number, Some(name.to_owned())));
        assert_eq!(line_directive(" # line 7"), Some((7, None)));
        assert_eq!(line_directive("# 12 \"a b.h\" 1 3"), named(12, "a b.h"));
        assert_eq!(line_directive(r#"#line 1 "c:\\\"d""#), named(1, "c:\\\"d"));
        assert_eq!(line_directive("#line BASE"), None);
        assert_eq!(line_directive("#if 1"), None);
    }

    #[test]
    fn includes_are_recognised_in_any_spacing() {
        assert_eq!(included_name("  #  include<a/b.h> "), Some("a/b.h"));
        assert_eq!(included_name("#include \"b.h\"\r"), Some("b.h"));
        assert_eq!(included_name("#define include"), None);
    }
}
