import json

import pytest

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.paths import ASSETS
from es_psych_concepts.io.readers import NoteReader, Source
from es_psych_concepts.io.readers.oracle import parse_oracle

HPI = "history_of_present_illness"
TEXT = "FVC ≥ 50%, B12 1000 µg"


def sections(content, **options):
    (note,) = parse_oracle(content if isinstance(content, str) else json.dumps(content), **options)
    return note.sections


def xhtml(body):
    return f'<div class="ddsection ddrefreshable"><span class="ddsectiondisplay"><b>HPI:</b></span>{body}</div>'


def tree(element):
    return element("ddsection ddrefreshable", [element("ddsectiondisplay", "HPI"), element("ddfreetext", TEXT)])


@pytest.mark.parametrize(
    "content",
    [
        {"HPI": TEXT},
        {"HPI": "<b>FVC</b>&nbsp;&#8805; 50%, B12 1000 µg"},
        {"history-of-present-illness": {"text": f" {TEXT.replace(' ', chr(160) * 2)}\x00\r\n"}},
        {"note": {"History of Present Illness": [TEXT]}},
        {"sections": [{"title": "HPI", "content": TEXT}]},
        [{"heading": "HPI", "text": TEXT}],
        tree(lambda name, inner: {"class": name, "text" if isinstance(inner, str) else "children": inner}),
        tree(lambda name, inner: {"name": "div", "attrs": {"class": name.split()}, "content": inner}),
        tree(lambda name, inner: {"@class": name, "#text" if isinstance(inner, str) else "div": inner}),
        tree(lambda name, inner: ["div", {"class": name}, inner]),
        tree(
            lambda name, inner: {
                "tagName": "DIV",
                "attributes": [{"name": "class", "value": name}],
                "childNodes": [{"nodeName": "#text", "nodeValue": inner}] if isinstance(inner, str) else inner,
            }
        ),
        tree(lambda name, inner: {"nodeName": "DIV", "attributes": [["class", name]], "childNodes": [inner]}),
        tree(lambda name, inner: {"tag": "div", "attrs": f'class="{name}"', "children": inner}),
        tree(lambda name, inner: {"type": "div", "props": {"className": name, "children": inner}}),
        tree(lambda name, inner: {"div": inner, ":@": {"@_class": name}}),
        tree(lambda name, inner: {"class": name, "value": "", "text" if inner == "HPI" else "unheard_of": inner}),
        xhtml(f"<![CDATA[{TEXT}]]><span style='text-decoration: line-through'>old</span>"),
        {"body": xhtml(f"<div class='blockformattedtext'>{TEXT}</div>")},
        '<?xml version="1.0" encoding="windows-1252"?>'
        + xhtml("<div class='ddfreetext'>FVC&nbsp;&ge;\n 50%, B<i>12</i> 1000 µg<del>, old</del></div>"),
    ],
)
def test_every_form_gives_the_same_section(content):
    assert sections(content) == [(HPI, TEXT)]


def test_lines_and_paragraphs_are_kept():
    assert sections(xhtml("<div><p>a</p><p>b<br/>c<br/><br/><br/>d</p></div>")) == [(HPI, "a\nb\nc\n\nd")]


def test_sections_inside_layout_tables_and_other_sections():
    inner = xhtml("b").replace("HPI", "Neuro Notes")
    content = f"<table><tr><td>{xhtml('a' + inner)}</td><td><div class='ddfreetext'>c</div></td></tr></table>"
    assert sections(content, tables=False) == [(HPI, "a"), ("neuro_notes", "b"), ("", "c")]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ({"HPI": "<div class='ddfreetext'>a</div>", "Plan": "b"}, [(HPI, "a"), ("plan", "b")]),
        ({"Plan": "a" + xhtml("b")}, [("plan", "a"), (HPI, "b")]),
        ({"HPI": "a<br>b\nc <p and d> e"}, [(HPI, "a\nb\nc <p and d> e")]),
        ({"HPI": "1 a", "FVC": "72%", "Aids": "1. b"}, [(HPI, "1 a"), ("fvc", "FVC: 72%"), ("aids", "1. b")]),
        ({"class": "ddfreetext", "children": ["a", {"tag": "{xhtml}br"}, "b"]}, [("", "a\nb")]),
        (xhtml("ALSFRS-R 3<sup>1</sup>"), [(HPI, "ALSFRS-R 3^1")]),
    ],
)
def test_no_text_is_lost_or_run_together(content, expected):
    assert sections(content) == expected


def test_wrapped_notes_keep_their_fields():
    notes = [{"id": "1", "patient": {"id": "P", "name": "Ann"}, "HPI": "a"}, {"id": "2", "HPI": "b"}]
    assert [(note.fields, note.sections) for note in parse_oracle(json.dumps({"notes": notes}))] == [
        ({"id": "1", "patient_id": "P"}, [(HPI, "a")]),
        ({"id": "2"}, [(HPI, "b")]),
    ]


def test_a_repeated_key_loses_no_text():
    assert sections('{"HPI": "a", "HPI": "b"}') == [(HPI, "a\nb")]


ROW = "Muscle: Deltoid; Right: 4+; Left: 5"


@pytest.mark.parametrize(
    ("content", "row"),
    [
        (xhtml("a<table><tr><th>Muscle<th>Right<th>Left<tr><td>Deltoid<td>4+<td>5</table>"), ROW),
        (xhtml("a<table><tr><td>Muscle<td>Right<td>Left<tr><td>Deltoid<td>4+<td>5</table>"), ROW),
        (xhtml("a<table><tr><td>Speech<td>3<tr><td>Walking<td>2</table>"), "Speech: 3\nWalking: 2"),
        (
            xhtml("a<table><tr><th rowspan=2>Test<th colspan=2>FVC<tr><th>L<th>%<tr><td>Seated<td><td>72</table>"),
            "Test: Seated; FVC %: 72",
        ),
        (
            {"HPI": {"text": "a", "table": {"headers": ["Muscle", "Right", "Left"], "rows": [["Deltoid", "4+", 5]]}}},
            ROW,
        ),
        ({"HPI": ["a", {"columns": ["Muscle", "Right", "Left"], "data": [{"cells": ["Deltoid", "4+", 5]}]}]}, ROW),
        ({"HPI": ["a", [{"Muscle": "Deltoid", "Right": "4+", "Left": 5}]]}, ROW),
    ],
)
def test_tables_are_read_by_row_or_left_out(content, row):
    assert sections(content) == [(HPI, f"a\n{row}")]
    assert sections(content, tables=False) == [(HPI, "a")]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ('{"name": "a package", "version": 1}', "neither keyed sections"),
        ('{"count": 1, "results": [{"name": "a"}]}', "neither keyed sections"),
        (" ", "empty"),
        ("[1, 2]", "neither keyed sections"),
        ("<html><p>A web page</p></html>", "neither keyed sections"),
        ('{"HPI": ""}', "hold no text"),
        ('{"HPI": "cut', "line 1"),
        ('{"HPI": ' + "[" * 201 + "]" * 201 + "}", "more than 200 deep"),
        ("[" * 100_000, "more than 200 deep"),
        (xhtml("<div>" * 5000 + "a"), "more than 200 deep"),
    ],
    ids=lambda value: value[:20],
)
def test_another_shape_gets_a_message(content, reason):
    with pytest.raises(UserError, match=reason):
        sections(content)


def test_nesting_below_the_limit_is_read():
    assert sections(xhtml("<div>" * 190 + "a")) == [(HPI, "a")]
    assert sections('{"HPI": ' + "[" * 190 + '"a"' + "]" * 190 + "}") == [(HPI, "a")]


def test_a_folder_of_all_three_forms():
    notes = list(NoteReader(Source(ASSETS / "examples" / "als", patient_column="folder")))
    assert [(note.patient_id, note.parts[0].title) for note in notes] == [
        ("A-17", HPI),
        ("A-17", "interval_history"),
        ("A-17", "physical_exam"),
    ]


def test_a_single_broken_file_gets_its_cause(tmp_path):
    (tmp_path / "note.json").write_text('{\n"HPI": "a",\n}', encoding="utf-8")
    with pytest.raises(UserError, match="JSON breaks at line [23]"):
        list(NoteReader(Source(tmp_path / "note.json")))
