import re

import pytest

MARK = re.compile(r"\[([^]]+)\]\([^)]+\)")


def facts_of(span):
    marks = [name for name in ("as_needed", "depot", "implausible") if span._.get(f"is_{name}")]
    mg = span._.daily_mg and f"{span._.daily_mg:g}"
    return " ".join(filter(None, [span.label_, span._.action, mg, *marks, span._.stop_reason]))


def text_of(marked_up):
    return MARK.sub(r"\1", marked_up).replace("\\n", "\n")


def markup_of(doc):
    text = doc.text
    for span in reversed(doc.spans["medications"]):
        text = f"{text[: span.start_char]}[{span.text}]({facts_of(span)}){text[span.end_char :]}"
    return text.replace("\n", "\\n")


@pytest.fixture
def unmarked():
    return text_of


@pytest.fixture
def remarked(nlp):
    """Marks up an example anew, as the pipeline reads it."""
    return lambda marked_up: markup_of(nlp(text_of(marked_up)))
