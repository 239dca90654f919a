import re
from string import Formatter

import pytest
from lxml import html

from es_psych_concepts.core.mention import STATUSES
from es_psych_concepts.core.texts import LANGUAGES, TEXTS, Texts, text_table
from es_psych_concepts.io.pages import STATIC, Mark, environment, marks_within


@pytest.mark.parametrize("table", sorted(path.stem for path in TEXTS.glob("*.tsv")))
def test_every_text_is_in_both_languages_with_the_same_values(table):
    assert len(text_table(table)) == len((TEXTS / f"{table}.tsv").read_text(encoding="utf-8").splitlines()) - 1
    for key, row in text_table(table).items():
        spanish, english = ({name for _, name, *_ in Formatter().parse(row[each]) if name} for each in LANGUAGES)
        assert all(row.values()) and spanish == english, key


def test_words_agree_with_numbers_and_values_stay_text():
    text = "{count} {count:nota|notas} de {who}"
    assert Texts("es").format(text, count=1, who="{count}") == "1 nota de {count}"
    assert Texts("es").format(text, count=20_000, who="P1") == "20\N{NO-BREAK SPACE}000 notas de P1"
    assert Texts("en").number(20_000) == "20,000"


def test_no_two_statuses_share_a_colour_or_a_sign():
    sheet = (STATIC / "pages.css").read_text(encoding="utf-8")
    looks = [re.search(rf'\.{status}\b.*--fill: (#\w+).*--sign: "(.)"', sheet).groups() for status in STATUSES]
    assert [len(set(each)) for each in zip(*looks, strict=True)] == [len(STATUSES)] * 2


def test_a_served_page_has_nothing_inline(tmp_path):
    (tmp_path / "page.html").write_text(
        '{% extends "base.html" %}{% from "highlight.html" import highlight, legend %}'
        "{% block body %}{{ legend() }}{{ highlight('<b>Insomnio', marks) }}{% endblock %}"
    )
    template = environment(tmp_path, "es").get_template("page.html")
    page = html.fromstring(template.render(static_url="/static", marks=[Mark(3, 11, "insomnio", key="7")]))
    assert not page.xpath("//style | //*[@style] | //script[not(@src)] | //b")
    assert page.xpath("//@href | //@src") == ["/static/pages.css", "/static/pages.js"]
    assert page.xpath("//mark[@data-keys='7']/text()") == ["Insomnio"] and "de otra persona" in page.text_content()


def test_marks_are_cut_to_a_passage():
    assert marks_within([Mark(0, 2), Mark(1, 5), Mark(6, 12)], 2, 8) == [Mark(0, 3), Mark(4, 6)]
