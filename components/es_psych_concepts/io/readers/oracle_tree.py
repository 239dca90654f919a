"""One tree for a note's XHTML and for its JSON renderings, whose key names differ between exports."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from es_psych_concepts.core.errors import UserError

MAX_DEPTH = 200
TOO_DEEP = f"it nests more than {MAX_DEPTH} deep"
_HEADINGS = {f"h{level}" for level in range(1, 7)}
BLOCK_TAGS = _HEADINGS | {"div", "p", "li", "ul", "ol", "dt", "dd", "section", "pre", "hr", "table", "tr", "td", "th"}
BLOCK_TAGS |= {"blockquote", "article", "header", "footer", "center", "fieldset", "legend"}
UNSEEN_TAGS = {"head", "script", "style", "title", "del", "strike", "s"}
_INLINE_TAGS = {"span", "br", "b", "i", "u", "em", "strong", "a", "font"}
KNOWN_TAGS = BLOCK_TAGS | UNSEEN_TAGS | _INLINE_TAGS | {"html", "body", "caption", "thead", "tbody", "tfoot"}

_TAG_KEYS = ("tag", "tagname", "nodename", "localname", "name", "element", "type", "nodetype", "node")
_CLASS_KEYS = ("class", "classes", "classname", "classnames", "classlist", "cssclass", "cls")
_ATTRIBUTE_KEYS = ("attrs", "attr", "attributes", "attribs", "attrib", "properties", "props", "$", ":", "")
_TEXT_KEYS = ("text", "textcontent", "innertext", "content", "contents", "value", "nodevalue", "data", "string", "$")
FREE_TEXT = ("ddfreetext", "blockformattedtext")
_HIDDEN = re.compile(r"display\s*:\s*none|line-through", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""\b(\w{1,20})\s*=\s*["']([^"']*)""")
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:]]>|\Z)", re.DOTALL)
_MARKUP = re.compile(r"<(?:p|div|span|table|ul|ol|html)(?:\s+[\w:-]+\s*=[^<>]*|\s*/?)>", re.IGNORECASE)
_BREAK = re.compile(r"<br\b[^<>]*>(?:\r?\n)?", re.IGNORECASE)
_INLINE_MARKUP = re.compile(r"</?(?:b|i|u|em|strong)>|&#?\w{2,8};", re.IGNORECASE)


@dataclass
class Node:
    tag: str = ""
    children: list["Node | str"] = field(default_factory=list)
    attributes: dict[str, str] = field(default_factory=dict)

    @property
    def classes(self) -> list[str]:
        return self.attributes.get("class", "").lower().split()

    @property
    def is_unseen(self) -> bool:
        """Hidden or struck out, so no part of the note as it was signed."""
        return self.tag in UNSEEN_TAGS or bool(_HIDDEN.search(self.attributes.get("style", "")))

    def extent(self, name: str) -> int:
        """A cell's colspan or rowspan."""
        value = self.attributes.get(name, "")
        return max(1, int(value)) if value.isdecimal() and len(value) < 5 else 1

    def outermost(self, *names: str) -> Iterator["Node"]:
        """The nodes below that have one of these tags or classes, and stand in no other such node."""
        for child in self.children:
            if isinstance(child, Node) and not child.is_unseen:
                if child.tag in names or any(name in names for name in child.classes):
                    yield child
                else:
                    yield from child.outermost(*names)


def from_xhtml(content: str) -> Node:
    from lxml import etree

    # The text is decoded already, so what its declaration says of the encoding is overruled.
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # An HTML parser takes CDATA for a comment.
    content = _CDATA.sub(lambda found: found[1] if _MARKUP.search(found[1]) else html.escape(found[1]), content)
    root = etree.fromstring(content.encode(errors="replace"), parser)
    return Node() if root is None else _from_element(root, 0)


def _from_element(element: Any, depth: int) -> Node:
    if depth > MAX_DEPTH:
        raise UserError(TOO_DEEP)
    node = Node(_local(element.tag), attributes=dict(element.attrib))
    node.children += _as_shown(element.text, node.tag)
    for child in element:
        node.children += [_from_element(child, depth + 1), *_as_shown(child.tail, node.tag)]
    return node


def _as_shown(text: str | None, tag: str) -> list[str]:
    """A line break in the source is a space on the page."""
    return [text if tag == "pre" else re.sub(r"[\r\n]+", " ", text)] if text else []


def from_string(text: str) -> Node | str:
    """A JSON string may itself hold XHTML."""
    if _MARKUP.search(text):
        return from_xhtml(text)
    text = _BREAK.sub("\n", text)
    return _INLINE_MARKUP.sub(lambda found: html.unescape(found[0]) if found[0][0] == "&" else "", text)


def from_json(data: Any, tag: str = "") -> Node:
    if isinstance(data, list):
        return _from_list(data)
    if not isinstance(data, dict):
        return Node(tag, [from_string(data)] if isinstance(data, str) else [])
    node = Node(tag, attributes=_attributes(data))
    texts: list[str] = []
    unknown: list[str] = []
    for key, value in data.items():
        name = _plain(key)
        if name in _TAG_KEYS and isinstance(value, str):
            node.tag = node.tag or (_local(value) if _local(value) in KNOWN_TAGS else "")
        elif isinstance(value, str) and (name in _TEXT_KEYS or key == "_"):
            texts.append(value)
        elif name == "text" and isinstance(value, list) and all(isinstance(line, str) for line in value):
            texts.append("\n".join(value))
        elif name in _CLASS_KEYS or name in _ATTRIBUTE_KEYS:
            if isinstance(value, dict) and "children" in value:
                node.children += _siblings(value["children"])
        elif name in KNOWN_TAGS and not key.startswith("@") and name not in ("style", "title"):
            if ":@" in data:  # fast-xml-parser's ordered form: {"div": [children], ":@": {attributes}}
                node.tag, node.children = name, _siblings(value)
            else:
                node.children += [from_json(each, name) for each in (value if isinstance(value, list) else [value])]
        elif isinstance(value, dict | list) or name == "children" or _MARKUP.search(str(value)):
            node.children += _siblings(value) if node.tag or node.attributes else [from_json(value)]
        elif isinstance(value, str) and " " in value and name != "style" and not key.startswith("@"):
            unknown.append(value)
    # Free text must not be lost for standing under a key that we have not met.
    if any(name in FREE_TEXT for name in node.classes) and not (any(texts) or _has_text(node)):
        texts = unknown
    is_comment = _plain(str(data.get("type", data.get("nodeName", "")))) == "comment"
    repeats_children = bool({"textContent", "innerText"}.intersection(data)) and _has_text(node)
    if texts and not (is_comment or repeats_children):
        node.children.insert(0, from_string(max(texts, key=len)))
    return Node("", [node, data["tail"]]) if isinstance(data.get("tail"), str) else node


def _siblings(value: Any) -> list[Node | str]:
    return [from_json(each) for each in (value if isinstance(value, list) else [value])]


def _from_list(items: list[Any]) -> Node:
    """Siblings, or JsonML's ["div", {attributes}, children...]."""
    if not (items and isinstance(items[0], str) and items[0] in KNOWN_TAGS):
        return Node("", [from_json(item) for item in items])
    has_attributes = len(items) > 1 and isinstance(items[1], dict)
    attributes = _attributes(items[1]) if has_attributes else {}
    return Node(items[0], [from_json(item) for item in items[1 + has_attributes :]], attributes)


def _attributes(data: dict[str, Any]) -> dict[str, str]:
    pairs: list[tuple[Any, Any]] = list(data.items())
    for key, value in data.items():
        if _plain(key) in _ATTRIBUTE_KEYS:
            pairs += _pairs(value)
    attributes = {}
    for key, value in pairs:
        name = "class" if _plain(str(key)) in _CLASS_KEYS else _plain(str(key))
        if name in ("class", "style", "colspan", "rowspan"):
            attributes[name] = " ".join(map(str, value)) if isinstance(value, list) else str(value)
    return attributes


def _pairs(attributes: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(attributes, dict):
        yield from attributes.items()
    elif isinstance(attributes, str):
        yield from _ATTRIBUTE.findall(attributes)
    for each in attributes if isinstance(attributes, list) else ():
        if isinstance(each, dict):
            yield each.get("name", each.get("key")), each.get("value")
        elif isinstance(each, list) and len(each) == 2:
            yield each[0], each[1]


def _local(tag: str) -> str:
    """A tag without its namespace."""
    return re.split("[:}]", tag)[-1].lower()


def _has_text(node: Node) -> bool:
    return any(child.strip() if isinstance(child, str) else _has_text(child) for child in node.children)


def _plain(key: str) -> str:
    return re.sub(r"[@#_-]", "", key.lower())
