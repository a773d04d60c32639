//! The code blocks of a Markdown page.

use libtest_mimic::Failed;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

pub struct Block {
    pub line: usize,
    pub language: String,
    pub text: String,
    comment: Option<String>,
}

pub enum Role<'a> {
    Plain,
    NotRun,
    File(&'a str),
    Output {
        command: Option<&'a str>,
        is_exact: bool,
    },
}

pub fn read(page: &str) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut events = Parser::new(page).into_offset_iter();
    while let Some((event, range)) = events.next() {
        let Event::Start(Tag::CodeBlock(kind)) = event else {
            continue;
        };
        let before = &page[..range.start];
        let comment = before
            .trim_end()
            .strip_suffix("-->")
            .and_then(|it| it.rsplit_once("<!--"));
        let parts = events.by_ref().map_while(|(event, _)| match event {
            Event::Text(text) => Some(text.into_string()),
            _ => None,
        });
        blocks.push(Block {
            line: before.matches('\n').count() + 1,
            language: match kind {
                CodeBlockKind::Fenced(language) => language.into_string(),
                CodeBlockKind::Indented => String::new(),
            },
            text: parts.collect(),
            comment: comment.map(|(_, comment)| comment.trim().to_owned()),
        });
    }
    blocks
}

impl Block {
    pub fn role(&self) -> Result<Role<'_>, Failed> {
        let Some(comment) = self.comment.as_deref() else {
            return Ok(Role::Plain);
        };
        let parts = comment.split_once(": ");
        match parts.map_or((comment, None), |(word, rest)| (word, Some(rest))) {
            ("not run", Some(_)) => Ok(Role::NotRun),
            ("file", Some(name)) => Ok(Role::File(name)),
            (word @ ("output" | "like output"), command) => Ok(Role::Output {
                command,
                is_exact: word == "output",
            }),
            _ => Err(format!("the comment `{comment}` means nothing").into()),
        }
    }
}
