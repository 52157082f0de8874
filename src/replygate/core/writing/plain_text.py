"""An article's Markdown as the text of a mail."""

import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

# Other angle brackets stay, since they may be the author's words, as in "press <Enter>".
_LINE_BREAK = re.compile(r"<(?:br\s*/?|/p|/div|/summary)>", re.IGNORECASE)
_UNSEEN = re.compile(r"<!--|</?(?:[biup]|strong|em|span|font|kbd|code|small|div|details|summary)[\s>]", re.IGNORECASE)


def plain_text(markdown: str) -> str:
    """Headings and images are dropped; lists, tables and the addresses of links are kept."""
    from markdown_it.tree import SyntaxTreeNode

    return _blocks(SyntaxTreeNode(_parser().parse(markdown)).children, "\n\n")


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table").disable("html_block")


def _blocks(nodes: Sequence["SyntaxTreeNode"], separator: str) -> str:
    return separator.join(filter(None, (_text(node).strip() for node in nodes)))


def _text(node: "SyntaxTreeNode") -> str:
    match node.type:
        case "heading" | "image" | "hr":
            return ""
        case "softbreak" | "hardbreak":
            return "\n"
        case "html_inline" if _LINE_BREAK.match(node.content):
            return "\n"
        case "html_inline" if _UNSEEN.match(node.content):
            return ""
        case "bullet_list" | "ordered_list" | "table" | "thead" | "tbody" | "blockquote":
            return _blocks(node.children, "\n")
        case "list_item":
            marker = f"{node.info}." if node.info else "-"
            return f"{marker} " + _blocks(node.children, "\n").replace("\n", "\n  ")
        case "tr":
            return " | ".join(_text(cell) for cell in node.children)
        case "em" | "strong" if _is_inside_a_word(node):
            return node.markup + "".join(map(_text, node.children)) + node.markup
        case "link":
            label, target = "".join(map(_text, node.children)), str(node.attrs["href"]).removeprefix("mailto:")
            is_reachable = target.startswith(("http://", "https://")) or "@" in target
            return f"{label} ({target})" if is_reachable and label != target else label
    return "".join(map(_text, node.children)) if node.children else node.content


def _is_inside_a_word(node: "SyntaxTreeNode") -> bool:
    """Markdown takes the signs in 30*40*20 for emphasis. Scripts without spaces do emphasise that way."""
    before, after = node.previous_sibling, node.next_sibling
    around = before.content[-1:] + after.content[:1] if before and after else ""
    return len(around) == 2 and around.isascii() and around.isalnum()
