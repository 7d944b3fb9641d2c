//! Renders Markdown as nodes. Whatever the parser skips, other than markup, is kept as text.

use super::escape;
use crate::protocol::card::{Element, Node};
use crate::protocol::limits::{MARKDOWN_BYTES, MARKDOWN_DEPTH, MARKDOWN_PARTS};
use pulldown_cmark::{CodeBlockKind, CowStr, Event, Options, Parser, Tag, TagEnd};
use std::ops::Range;

/// What may lie between two pieces of content without being content itself.
const MARKUP: &str = " \t\r\n>#*_~`|-=+:.)\\[!<";

/// Renders Markdown. HTML stays text, and a link or image shows where it points.
pub fn markdown(source: &str) -> Vec<Node> {
    let as_written = || vec![holding("pre", source)];
    if source.len() > MARKDOWN_BYTES {
        return as_written();
    }
    let mut tree = TreeBuilder { source, read: 0, open: vec![element("")], too_deep: 0, links: Vec::new() };
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    for (count, (event, range)) in Parser::new_ext(source, options).into_offset_iter().enumerate() {
        if count == MARKDOWN_PARTS {
            return as_written();
        }
        tree.take(event, range);
    }
    tree.catch_up(source.len(), MARKUP);
    tree.open.swap_remove(0).children
}

fn element(tag: &str) -> Element {
    Element { tag: tag.to_owned(), href: None, start: None, children: Vec::new() }
}

fn holding(tag: &str, text: &str) -> Node {
    Node::Element(Element { children: vec![Node::Text(escape(text))], ..element(tag) })
}

struct TreeBuilder<'a> {
    source: &'a str,
    /// How much of the source is accounted for.
    read: usize,
    /// The root, then each element that has not ended.
    open: Vec<Element>,
    /// Open elements past the depth limit. Their content joins the deepest one.
    too_deep: usize,
    /// The target and title of each open link or image.
    links: Vec<(CowStr<'a>, CowStr<'a>)>,
}

impl<'a> TreeBuilder<'a> {
    fn take(&mut self, event: Event<'a>, range: Range<usize>) {
        if let Event::End(tag) = event {
            return self.end(tag, range.end);
        }
        self.catch_up(range.start, MARKUP);
        match event {
            Event::Start(tag) => return self.start(tag),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => self.text(&text),
            Event::Code(code) => self.add(holding("code", &code)),
            Event::SoftBreak => self.text("\n"),
            Event::HardBreak => self.add(Node::Element(element("br"))),
            Event::Rule => self.add(Node::Element(element("hr"))),
            _ => self.text(&self.source[range.clone()]),
        }
        self.read = self.read.max(range.end);
    }

    fn start(&mut self, tag: Tag<'a>) {
        let rest = &self.source[self.read..];
        let image = matches!(tag, Tag::Image { .. });
        let opened = match tag {
            Tag::Heading { level, .. } => element(&level.to_string()),
            Tag::BlockQuote(_) => element("blockquote"),
            Tag::CodeBlock(CodeBlockKind::Fenced(info)) => {
                self.read += rest.find(['\n', '\r']).unwrap_or(rest.len());
                if !info.is_empty() {
                    self.add(Node::Element(Element {
                        children: vec![holding("small", &info)],
                        ..element("p")
                    }));
                }
                element("pre")
            }
            Tag::CodeBlock(_) | Tag::HtmlBlock => element("pre"),
            Tag::List(start) => Element { start, ..element(if start.is_some() { "ol" } else { "ul" }) },
            Tag::Item => {
                let number = rest.trim_ascii_start().trim_start_matches(|c: char| c.is_ascii_digit());
                self.read += rest.len() - number.len();
                element("li")
            }
            Tag::Table(_) => element("table"),
            Tag::TableHead | Tag::TableRow => element("tr"),
            Tag::TableCell => {
                let table = self.open.iter().rfind(|open| open.tag == "table");
                element(if table.is_some_and(|table| table.children.is_empty()) { "th" } else { "td" })
            }
            Tag::Emphasis => element("em"),
            Tag::Strong => element("strong"),
            Tag::Strikethrough => element("del"),
            Tag::Link { dest_url, title, .. } | Tag::Image { dest_url, title, .. } => {
                if image {
                    self.text("Image: ");
                }
                let web = dest_url.starts_with("https://") || dest_url.starts_with("http://");
                let href = Some(escape(&dest_url)).filter(|href| web && **href == *dest_url);
                self.links.push((dest_url, title));
                Element { href: href.clone(), ..element(if href.is_some() { "a" } else { "em" }) }
            }
            _ => element("p"),
        };
        if self.open.len() > MARKDOWN_DEPTH { self.too_deep += 1 } else { self.open.push(opened) }
    }

    fn end(&mut self, tag: TagEnd, at: usize) {
        let mut after = String::new();
        match tag {
            TagEnd::Link | TagEnd::Image => {
                self.read = self.read.max(at);
                let (target, title) = self.links.pop().unwrap_or(("".into(), "".into()));
                let spelled_out =
                    matches!(self.children().as_slice(), [Node::Text(text)] if **text == *target);
                if !title.is_empty() {
                    after = format!(" ({target} \"{title}\")");
                } else if !spelled_out {
                    after = format!(" ({target})");
                }
            }
            // The parser drops the cells that the header has no column for.
            TagEnd::TableRow => self.catch_up(at, " \t\r\n|"),
            _ => self.catch_up(at, MARKUP),
        }
        if self.too_deep > 0 {
            self.too_deep -= 1;
            after.push(' ');
        } else if let Some(ended) = self.open.pop() {
            self.add(Node::Element(ended));
        }
        self.text(&after);
    }

    /// Shows the source up to `to` that no event covered, such as a reference definition.
    fn catch_up(&mut self, to: usize, markup: &str) {
        let skipped = self.source.get(self.read..to).unwrap_or_default();
        self.read = self.read.max(to);
        if skipped.chars().any(|c| !markup.contains(c)) {
            let skipped = skipped.trim_matches([' ', '\t', '\r', '\n', '|']).replace("\r\n", "\n");
            let tag = match self.open.last().map_or("", |open| &open.tag) {
                "" | "blockquote" | "li" => "p",
                "ul" | "ol" => "li",
                "tr" => "td",
                _ => return self.text(&skipped),
            };
            self.add(holding(tag, &skipped));
        }
    }

    fn children(&mut self) -> &mut Vec<Node> {
        let last = self.open.len() - 1;
        &mut self.open[last].children
    }

    fn add(&mut self, node: Node) {
        self.children().push(node);
    }

    fn text(&mut self, text: &str) {
        match self.children().last_mut() {
            _ if text.is_empty() => {}
            Some(Node::Text(earlier)) => super::text::push_escaped(earlier, text),
            _ => self.add(Node::Text(escape(text))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outline(nodes: &[Node]) -> String {
        let one = |node: &Node| match node {
            Node::Text(text) => text.clone(),
            Node::Element(Element { tag, href, children, .. }) => {
                format!("{tag}{}{{{}}}", if href.is_some() { "@" } else { "" }, outline(children))
            }
        };
        nodes.iter().map(one).collect()
    }

    #[track_caller]
    fn renders(source: &str, expected: &str) {
        assert_eq!(outline(&markdown(source)), expected);
    }

    #[test]
    fn a_plan_becomes_elements() {
        renders(
            "# A\n\n1. *b* `c`\n2. **d** \\*\n\n---\n> e",
            "h1{A}ol{li{em{b} code{c}}li{strong{d} *}}hr{}blockquote{p{e}}",
        );
        renders("- [ ] a\n  1) b\n\n```sh\nls\n```\n", "ul{li{[ ] aol{li{b}}}}p{small{sh}}pre{ls\n}");
        renders("|a|\n|:-:|\n|b|\n", "table{tr{th{a}}tr{td{b}}}");
    }

    #[test]
    fn html_stays_text_and_entities_cannot_smuggle_hidden_characters() {
        renders("<!-- x -->\n\na <b>&#x202E;", "pre{<!-- x -->\n}p{a <b><U+202E>}");
    }

    #[test]
    fn links_show_their_targets_and_only_web_addresses_are_followed() {
        renders("[a](https://x \"t\") <http://y>", "p{a@{a} (https://x \"t\") a@{http://y}}");
        renders("[a](javascript:b) ![c](d.png)", "p{em{a} (javascript:b) Image: em{c} (d.png)}");
    }

    #[test]
    fn what_renderers_usually_drop_is_shown() {
        renders("[//]: # (secret)\n[//]: again\n\na", "p{[//]: # (secret)\n[//]: again}p{a}");
        renders("|a|\n|-|\n|b|secret|\n", "table{tr{th{a}}tr{td{b}td{secret}}}");
    }

    #[test]
    fn too_much_to_render_is_shown_as_written() {
        for source in ["*a* ".repeat(MARKDOWN_PARTS), "# a".repeat(MARKDOWN_BYTES)] {
            assert!(markdown(&source) == [holding("pre", &source)]);
        }
    }

    #[test]
    fn deep_nesting_keeps_its_text_and_survives_json() {
        let nodes = markdown(&format!("{} deep", "> -".repeat(5000).replace("->", "- >")));
        let json = serde_json::to_string(&[[[[[[[&nodes]]]]]]]).unwrap();
        assert!(json.contains("deep") && serde_json::from_str::<serde_json::Value>(&json).is_ok());
    }
}
