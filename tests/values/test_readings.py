from dataclasses import replace

import pytest
import spacy
from spacy.tokens import DocBin

from es_psych_concepts import build
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.io.readers import Source, annotate, read_notes
from es_psych_concepts.pipes.values.measures import measures_of
from es_psych_concepts.vocabulary import load_vocabulary


@pytest.fixture(scope="module")
def als():
    return build("als")


@pytest.mark.parametrize(
    ("text", "words", "flag"),
    [
        ("ALSFRS-R 58/48", "58/48", "out_of_range"),
        ("FVC 250%", "250%", "out_of_range"),
        ("Right biceps 7/5", "7/5", "out_of_range"),
        ("Riluzole 5000 mg", "5000 mg", "out_of_range"),
        ("Diagnosed with ALS on 2/30/2020", "2/30/2020", "out_of_range"),
        ("ALSFRS 30/40", "30/40", "other_scale"),
        ("FVC is ≥ 50%", "≥ 50%", "inexact"),
        ("SpO2 94–96%", "94–96%", "inexact"),
        ("Weight 180", "180", "no_unit"),
        ("FEV1 and FVC were 72% and 75%, respectively", "72%", "ambiguous"),
        ("ALSFRS-R 44 40 35", "44", "ambiguous"),
        ("ALSFRS-R | 44 | 40", "44 | 40", "ambiguous"),
        ("Riluzole 100 mg daily in two divided doses", "100 mg", "ambiguous"),
        ("Riluzole 1 bd", "1", "out_of_range"),
    ],
)
def test_a_doubtful_value_is_flagged_and_not_passed_on(als, text, words, flag):
    doc = als(text)
    (span,) = doc.spans["sc"]
    assert (span._.value, span._.value_date, span._.value_text, span._.value_flag) == (None, None, words, flag)


@pytest.mark.parametrize(
    ("text", "date"),
    [
        ("FVC 72% predicted on 3/4/2021", "2021-03-04"),
        ("FVC (March 2021): 72%", "2021-03"),
        ("On 4 Mar 2021, FVC was 72%", "2021-03-04"),
        ("By telephone on 2021-03-04 the FVC was 72%", "2021-03-04"),
        ("FVC 72%, down from 80% on 3/4/2021", None),
        ("FVC 72% (80% on 3/4/2021)", None),
        ("FVC 88% on 1/10/21, 72% on 3/4/21", "2021-03-04"),
        ("On 1/10/21 FVC was 88%, now 72%", None),
        ("FVC on 3/4 was 72%", "XXXX-03-04"),
        ("FVC 3/4: 72%", "XXXX-03-04"),
        ("FVC 72% in May", "XXXX-05"),
        ("FVC 72% may reflect a poor seal", None),
        ("Retired in 2019, FVC 72%", None),
    ],
)
def test_a_value_has_the_date_that_is_stated_with_it(als, text, date):
    doc = als.make_doc(text)
    doc._.date_order = "mdy"
    doc = als(doc)
    assert [(span._.value, span._.unit, span._.value_date) for span in doc.spans["sc"]] == [(72, "%", date)]


@pytest.mark.parametrize(
    ("text", "options", "written", "value", "date"),
    [
        ("FVC 72% on 3/4/2021", {}, "", 72, "2021"),
        ("FVC 72% on 3/4/2021", {}, "2021-06-01", 72, "2021"),
        ("FVC 72% on 3/4/2021", {}, "2021-03-04", 72, "2021-03-04"),
        ("FVC 72% on 3/4/2021", {"date_order": "dmy"}, "2021-06-01", 72, "2021-04-03"),
        ("FVC 72% on 3/4/2021. Seen 3/25/2021.", {"date_order": "dmy"}, "", 72, "2021-03-04"),
        ("FVC 72% on 3/3/2021", {}, "", 72, "2021-03-03"),
        ("FVC on 3/4 was 72%", {}, "2021-06-01", 72, "XXXX"),
        ("Diagnosed with ALS on 03/04/2021", {}, "", None, "2021"),
        ("FVC 88% on 1/10/21, 72% on 3/4/21", {}, "", None, None),
        ("FVC 88% on 1/10/21, 72% on 3/4/22", {}, "", 72, "2022"),
    ],
)
def test_an_english_date_that_fits_both_orders_is_never_guessed(als, tmp_path, text, options, written, value, date):
    (tmp_path / "notes.csv").write_text(f'date,text\n{written},"{text}"\n')
    ((_, doc),) = annotate(als, read_notes(Source(tmp_path / "notes.csv", **options)))
    assert [(span._.value, span._.value_date) for span in doc.spans["sc"] if span._.value_text] == [(value, date)]


def test_a_saved_pipeline_reads_dates_day_first(tmp_path):
    build("als", config={"components.values.day_first": True}).to_disk(tmp_path)
    doc = spacy.load(tmp_path)("FVC 72% on 3/4/2021")
    assert doc.spans["sc"][0]._.value_date == "2021-04-03"


def test_two_concepts_on_the_same_words_keep_their_values_when_stored(als):
    stored = DocBin(docs=[als("FVC 2.9 L (78%)")], store_user_data=True).to_bytes()
    (doc,) = DocBin().from_bytes(stored).get_docs(als.vocab)
    assert {span.label_: span._.value for span in doc.spans["sc"]} == {"fvc_liters": 2.9, "fvc_percent": 78}


def test_spanish_numbers_and_dates(tmp_path):
    (tmp_path / "vocabulary.json").write_text('{"language": "es"}', encoding="utf-8")
    (tmp_path / "concepts.tsv").write_text("id\tname\tunit\nlithium\tlitemia\tmEq/L\n", encoding="utf-8")
    doc = build("als", config={"vars.vocabulary": str(tmp_path)})("Litemia de 0,8 mEq/L el 3/4/2021.")
    assert [(span._.value, span._.value_date) for span in doc.spans["sc"]] == [(0.8, "2021-04-03")]


@pytest.mark.parametrize(
    ("table", "reason"),
    [("id\tmax\nmip\thigh", "mip"), ("id\tkind\nmip\tlength", "kind 'length'"), ("id\nwheelchair", "has a unit")],
)
def test_a_wrong_row_of_values_tsv_is_named(table, reason):
    with pytest.raises(UserError, match=f"values.tsv.*{reason}"):
        measures_of(replace(load_vocabulary("als"), files={"values.tsv": table}))
