"""Markdown as documentation is written: with HTML in it, and the boxes of MkDocs, Docusaurus and GitHub."""

import re
from contextlib import suppress
from functools import cache
from html import escape
from typing import Any

import nh3
from lxml import html
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.container import container_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.tasklists import tasklists_plugin

from shared.domain.html_parsing import parse_fragment
from shared.domain.markdown.parser import create_parser

INCLUDE = r"""(?:-+8<-+|\{%-? *include(?:-markdown|_relative)?) +["']?(?P<file>[^\s"'%]+)["']?(?: *-?%\})?"""
"""A line that stands for another file, in MkDocs or Jekyll."""

_MDX_IMPORT = r"""import [\w{][^\n"']* from ["'][^\s"']+["'];?"""
_DIRECTIVE = re.compile(rf"^[ \t]*(?:{INCLUDE}|{_MDX_IMPORT})[ \t]*$", re.MULTILINE)
_HOLDS_MARKDOWN = re.compile(r"""^<\w+[^<>\n]* markdown(="\w+")?( [^<>\n]*)?>$""", re.MULTILINE)
_CODE_TITLE = re.compile(r"""\btitle=(["'])(.+?)\1""")
# Not within `user:x:1000` or `fe80::a:1`.
_SHORTCODE = re.compile(r"(?<![\w:]):([a-z0-9_+-]+):(?![\w:])(?:\{ *\.[^{}]*\})?")
_REFERENCE = re.compile(r"(?<![\w\]])\[([^\[\]]+)\]\[[^\[\]]+\]")
_EMOJI_NAMES = {"star": "white_medium_star", "t_rex": "t-rex"}
_ICONS = ("material-", "fontawesome-", "octicons-", "simple-")
_TAB = re.compile(r'^([ \t]*)===\+? (?=")', re.MULTILINE)
_TAG = re.compile(r"<([A-Za-z][\w-]*)")
_NEVER_CLOSED = {"br", "hr", "img", "input", "wbr", "p", "li", "td", "tr", "a"}
_ATTRIBUTES = {
    "*": {"id"},
    "a": {"href", "title", "name"},
    "img": {"src", "alt"},
    "input": {"type", "checked"},
    "ol": {"start"},
    "td": {"colspan", "rowspan", "style"},
    "th": {"colspan", "rowspan", "style"},
}
_CLASSES = {
    "div": {"admonition", "warning", "caution", "danger", "failure", "bug"},
    "p": {"admonition-title", "code-title", "absent-file"},
    "li": {"task-list-item"},
    "section": {"footnotes"},
    "span": {"unmirrored"},
}
_CODE_OR_LINK = re.compile(
    r"(^[ \t]*(`{3,}|~{3,}).*\n(?:.*\n)*?[ \t]*\2|`[^`\n]+`)"
    r"|\[?!?\[([^\[\]]{0,500})\]\((?:[^()\s]|\([^()\s]*\)){0,2000}(?: \"[^\"\n]*\")?\)"
    r"(?:\]\([^()\s]*\))?(?:\{[^{}\n]*\})?|\\(?=<)"
    f"|{_DIRECTIVE.pattern}",
    re.MULTILINE,
)


def to_html_tree(text: str) -> html.HtmlElement:
    """Render Markdown as sanitised HTML, with its addresses as they were written."""
    closed = {name.lower() for name in re.findall(r"</([A-Za-z][\w-]*)", text)}
    unsafe = _markdown_parser().render(_TAB.sub(r"\1!!! tab ", text), {"tags": closed | _NEVER_CLOSED})
    safe = nh3.clean(
        unsafe,
        tags=nh3.ALLOWED_TAGS - {"area", "map", "nav", "header", "footer", "aside"} | {"input", "section"},
        clean_content_tags={"script", "style", "svg", "iframe", "title"},
        attributes=_ATTRIBUTES,
        allowed_classes=_CLASSES,
        set_tag_attribute_values={"input": {"type": "checkbox", "disabled": ""}},
        url_schemes={"http", "https", "mailto"},
        filter_style_properties={"text-align"},
    )
    return parse_fragment(safe)


def link_and_image_urls(text: str) -> tuple[list[str], list[str]]:
    root = to_html_tree(text)
    links, images = (list(dict.fromkeys(map(str, root.xpath(it)))) for it in ("//a/@href", "//img/@src"))
    return links, images


def text_for_search(text: str) -> str:
    """Return the text without the addresses of its links, which would drown its words."""
    return _CODE_OR_LINK.sub(lambda match: match[1] or match[3] or "", text)


def anchor_id(name: str) -> str:
    """Return the same id for a heading and for the id that any site generator makes of it."""
    return "a-" + re.sub(r"[\W_]", "", name.casefold())


@cache
def _markdown_parser() -> MarkdownIt:
    parser = create_parser(html=True).use(admon_plugin).use(deflist_plugin).use(tasklists_plugin)
    parser.use(container_plugin, "box", validate=lambda info, *_: bool(info.strip()), render=_render_box)
    for rule in ("html_inline", "html_block"):
        parser.add_render_rule(rule, _render_raw_html)
    parser.add_render_rule("fence", _render_fence)
    parser.add_render_rule("text", _render_text)
    parser.block.ruler.before(
        "html_block", "directive", _parse_directive, {"alt": ["paragraph", "reference"]}
    )
    return parser


def _parse_directive(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    """Parse a line that is meant for the site generator, or a tag whose next line is Markdown again."""
    text = state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]
    if not (found := _DIRECTIVE.fullmatch(text) or _HOLDS_MARKDOWN.fullmatch(text.rstrip())):
        return False
    if not silent:
        if name := found.groupdict().get("file"):
            state.env["incomplete"] = True
            text = f'<p class="absent-file">Not in this copy: {escape(name)}</p>'
        state.push("html_block", "", 0).content = text if text.startswith("<") else ""
        state.line = line + 1
    return True


def _render_fence(renderer: Any, tokens: Any, at: int, options: Any, env: Any) -> str:
    """Render a code block with its title, which is often all that says which file the code belongs in."""
    title = _CODE_TITLE.search(tokens[at].info)
    caption = f'<p class="code-title">{escape(title[2])}</p>' if title else ""
    return f"{caption}{renderer.fence(tokens, at, options, env)}"


def _render_text(_renderer: Any, tokens: Any, at: int, _options: Any, env: Any) -> str:
    text = escape(_SHORTCODE.sub(_shortcode_to_emoji, tokens[at].content))
    # The addresses of `[label][name]` links are often kept in an included file.
    return _REFERENCE.sub(r'<span class="unmirrored">\1</span>', text) if env.get("incomplete") else text


def _shortcode_to_emoji(code: re.Match[str]) -> str:
    from rich.emoji import Emoji, NoEmoji

    with suppress(NoEmoji):
        return str(Emoji(_EMOJI_NAMES.get(code[1], code[1])))
    return "" if code[1].startswith(_ICONS) else code[0]


def _render_raw_html(_renderer: Any, tokens: Any, at: int, _options: Any, env: Any) -> str:
    """Render raw HTML. A tag that is never closed is shown as text: it is a placeholder, as in `pct start <vmid>`."""
    raw = tokens[at].content
    return _TAG.sub(lambda tag: tag[0] if tag[1].lower() in env["tags"] else escape(tag[0]), raw)


def _render_box(_renderer: Any, tokens: Any, at: int, _options: Any, _env: Any) -> str:
    if tokens[at].nesting < 0:
        return "</div>"
    kind, *title = re.split(r"[\s\[]", tokens[at].info.strip(), maxsplit=1)
    label = "".join(title).strip("] ") or kind.capitalize()
    return f'<div class="admonition {escape(kind)}"><p class="admonition-title">{escape(label)}</p>'
