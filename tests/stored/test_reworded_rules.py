"""Tables of changes that name rules and lists of release 0.1.0 which are no longer built in."""

import csv
import json
from dataclasses import replace

import pytest

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.io.spreadsheets import upgrading
from es_psych_concepts.io.spreadsheets.reading import read_spreadsheet
from es_psych_concepts.io.spreadsheets.sheets import CUES, LISTS, PHRASES
from es_psych_concepts.matching.notation import Notation
from es_psych_concepts.pipes.status.context import ConText
from es_psych_concepts.vocabulary import Cue, Phrase, folder, load_vocabulary
from es_psych_concepts.vocabulary.released import released_vocabularies

OLD = released_vocabularies("psychiatry")["0.1.0"]
PHRASE = next(each for each in OLD.phrases if each.text.startswith("@struggles [poder | volver a]"))
EXCLUSION = next(each for each in OLD.phrases if each.concept == "insomnia" and each.excludes)
CUE = next(each for each in OLD.cues if each.literal == "ausencia de")
NEW_PHRASE, OTHER_NEW_PHRASE = Phrase("insomnia", "le cuesta dormir"), Phrase("anhedonia", "nada le llena")
NEW_CUE = Cue("ausencia [total] de", CUE.category, CUE.direction)


@pytest.fixture
def changed(tmp_path, monkeypatch):
    """Reads rows on top of a later release, in which three rules were reworded and two lists were dropped."""
    kept = [each for each in OLD.phrases if each not in (PHRASE, EXCLUSION) and "@sleep_get" not in each.text]
    later = replace(
        OLD,
        phrases=(*(each for each in kept if "@struggles" not in each.text), NEW_PHRASE, OTHER_NEW_PHRASE),
        cues=(*(each for each in OLD.cues if each != CUE), NEW_CUE),
        lists={name: words for name, words in OLD.lists.items() if name not in ("sleep_get", "struggles")},
    )
    monkeypatch.setattr(upgrading, "load_vocabulary", lambda name: later)
    return lambda sheet, *rows: read_spreadsheet(written(tmp_path, sheet, rows), later)


def written(tmp_path, sheet, rows):
    with (tmp_path / "changes.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([sheet.columns, *([*row, *[""] * (len(sheet.columns) - len(row))] for row in rows)])
    return tmp_path / "changes.csv"


def insomnia(vocabulary):
    return {each for each in vocabulary.phrases if each.concept == "insomnia"}


@pytest.mark.parametrize(
    ("row", "gone", "added"),
    [
        ([PHRASE.text, "mention", "no", PHRASE.id], {PHRASE}, set()),
        ([PHRASE.text, "", "no"], {PHRASE}, set()),
        ([EXCLUSION.text, "exclusion", "no"], {EXCLUSION}, set()),
        (["@struggles dormir", "", "", PHRASE.id], {PHRASE}, {Phrase("insomnia", "@struggles dormir")}),
    ],
)
def test_the_concept_has_the_phrases_that_its_author_had(changed, caplog, row, gone, added):
    words = changed(PHRASES, ["insomnia", *row])
    assert insomnia(words) == insomnia(OLD) - gone | added and OTHER_NEW_PHRASE in words.phrases
    assert words.lists["struggles"] == OLD.lists["struggles"]
    assert "row 2" in caplog.text and "the phrases of insomnia" in caplog.text


def test_so_have_the_cues_with_that_meaning(changed, caplog):
    words = changed(CUES, [CUE.literal, "negated", "forward", "no"])
    assert {each.id for each in words.cues} == {each.id for each in OLD.cues} - {CUE.id}
    assert NEW_PHRASE in words.phrases and "the negated cues" in caplog.text


def test_a_word_added_to_a_list_that_is_gone_still_reaches_its_phrases(changed):
    words = changed(LISTS, ["sleep_get", OLD.lists["sleep_get"] + " | pillar"])
    assert insomnia(words) == insomnia(OLD) and words.lists["sleep_get"].endswith("pillar")


def test_a_row_that_only_adds_keeps_todays_rules(changed, caplog):
    words = changed(PHRASES, ["insomnia", "no @sleep_get nada"], ["insomnia", PHRASE.text, "", "yes", PHRASE.id])
    assert {NEW_PHRASE, PHRASE, Phrase("insomnia", "no @sleep_get nada")} < insomnia(words) and not caplog.text


def test_a_wording_that_no_release_had_is_still_a_mistake(changed):
    with pytest.raises(UserError, match="nothing to switch off"):
        changed(PHRASES, ["insomnia", "insonio", "", "no"])


def test_every_released_rule_can_come_back_beside_todays(tmp_path):
    """Switches off one retired rule of each concept and meaning, which brings back all of the others."""
    today = load_vocabulary("psychiatry")
    ids = {each.id for each in (*today.phrases, *today.cues)}
    for sheet, group in ((PHRASES, 0), (CUES, 1)):
        column = list(sheet.columns).index("rule")
        retired = {row[group]: [*row[:3], "no", *row[4:]] for row in sheet.rows(OLD) if row[column] not in ids}
        words = read_spreadsheet(written(tmp_path, sheet, retired.values()), today)
        assert retired and {row[column] for row in retired.values()}.isdisjoint(
            row[column] for row in sheet.rows(words)
        )
        notation = Notation(words)
        assert all(notation.parse(each.text) for each in words.phrases) and ConText(words)


def test_the_released_rules_are_those_that_the_release_saved(stored):
    saved = json.loads((stored / "pipeline/rules/state.json").read_bytes())["vocabulary"]
    assert (OLD.phrases, OLD.lists) == (tuple(Phrase(**each) for each in saved["phrases"]), saved["lists"])
    assert [each.literal for each in OLD.cues] == [each["literal"] for each in saved["cues"]]


def test_a_folder_may_use_a_list_that_its_language_has_dropped(stored, monkeypatch):
    read = folder.rules_of

    def without_det(path, lists):
        yield from read(path, lists)
        lists.pop("det", None)

    monkeypatch.setattr(folder, "rules_of", without_det)
    assert load_vocabulary(stored / "words").lists["det"] == OLD.lists["det"]
