import copy
import json
import shutil
from dataclasses import replace

import pytest
import spacy

import es_psych_concepts
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.pipelines import use_vocabulary, vocabulary_of
from es_psych_concepts.pipes.base import vocabulary_pipes
from es_psych_concepts.vocabulary import folder, load_vocabulary

PHRASE = "trasnocho perpetuo"


@pytest.fixture
def words(tmp_path):
    (tmp_path / "words" / "patterns").mkdir(parents=True)
    (tmp_path / "words" / "vocabulary.json").write_text('{"language": "es"}')
    (tmp_path / "words" / "concepts.tsv").write_text("id\nsleepless\n")
    (tmp_path / "words" / "patterns" / "all.txt").write_text(f"[sleepless]\n{PHRASE}\n")
    return tmp_path / "words"


@pytest.fixture
def ours(words):
    nlp = es_psych_concepts.load()
    use_vocabulary(nlp, load_vocabulary(words))
    return nlp


def works(nlp):
    return nlp(f"Tiene {PHRASE}.", disable=["medications"]).cats == {"sleepless": 1.0}


def copies(nlp):
    return len({id(pipe.vocabulary) for pipe in vocabulary_pipes(nlp)})


def test_on_disk_it_is_saved_and_loaded_once(ours, tmp_path, monkeypatch):
    ours.to_disk(saved := tmp_path / "saved")
    assert sum(path.read_bytes().count(PHRASE.encode()) for path in saved.rglob("*") if path.is_file()) == 1
    with monkeypatch.context() as patch:
        patch.setattr(folder, "_built_in", None)
        loaded = spacy.load(saved), spacy.load(saved, exclude=["sentences"])
        assert list(map(copies, loaded)) == [1, 1]
    assert all(map(works, loaded))


def test_as_bytes_it_is_saved_and_loaded_once(ours):
    saved = ours.to_bytes(exclude=["sentences"])
    nlp = es_psych_concepts.load(exclude=["sentences"]).from_bytes(saved)
    assert saved.count(PHRASE.encode()) == 1 and works(nlp) and copies(nlp) == 1


def test_a_copy_such_as_another_process_gets_has_it_once_and_saves_itself(ours):
    other = copy.deepcopy(ours)
    ours.get_pipe("rules").clear()
    assert copies(other) == 1 and works(es_psych_concepts.load().from_bytes(other.to_bytes()))


def test_a_folder_in_the_config_is_read_once_and_not_needed_after_saving(words, tmp_path):
    nlp = es_psych_concepts.load(config={"vars.vocabulary": str(words)})
    assert copies(nlp) == 1
    nlp.to_disk(tmp_path / "saved")
    shutil.rmtree(words)
    assert works(spacy.load(tmp_path / "saved"))


def test_components_whose_vocabularies_differ_keep_their_own(ours, tmp_path):
    ours.get_pipe("rules").remove("sleepless")
    ours.to_disk(tmp_path / "saved")
    nlp = spacy.load(tmp_path / "saved")
    assert not nlp.get_pipe("rules").vocabulary.phrases and nlp.get_pipe("cats").vocabulary.phrases


def test_a_component_is_saved_alone_lent_or_taken_from_a_saved_pipeline(ours, tmp_path):
    ours.to_disk(tmp_path / "whole")
    ours.get_pipe("rules").to_disk(tmp_path / "alone")
    borrower = spacy.blank("es")
    borrower.add_pipe("rules", source=ours)
    borrower.to_disk(tmp_path / "borrower")
    rulers = [spacy.blank("es").add_pipe("psych_ruler").from_disk(tmp_path / name) for name in ("alone", "whole/rules")]
    for ruler in (*rulers, spacy.load(tmp_path / "borrower").get_pipe("rules")):
        assert ruler.labels == ("sleepless",)


def test_a_lost_or_later_vocabulary_file_is_named(ours, tmp_path):
    ours.to_disk(tmp_path / "saved")
    file = tmp_path / "saved" / "vocabularies.json"
    file.write_text(json.dumps({name: data | {"format": 99} for name, data in json.loads(file.read_bytes()).items()}))
    with pytest.raises(UserError, match="later release"):
        spacy.load(file.parent)
    file.unlink()
    with pytest.raises(UserError, match="vocabularies.json"):
        spacy.load(file.parent)


def test_the_config_names_the_vocabulary_in_use(ours, tmp_path):
    def named():
        config = ours.config.interpolate()
        blocks = [config["vars"], *(block.get("task", block) for block in config["components"].values())]
        return {block["vocabulary"] for block in blocks}

    assert named() == {vocabulary_of(ours).reference}
    ours.config.to_disk(tmp_path / "ours.cfg")
    with pytest.raises(UserError, match="saved with its pipeline"):
        es_psych_concepts.build(tmp_path / "ours.cfg")("Insomnio.")
    use_vocabulary(ours, built_in := load_vocabulary("psychiatry"))
    assert named() == {"psychiatry"}
    use_vocabulary(ours, replace(built_in, phrases=()))
    assert named() == {vocabulary_of(ours).reference} != {"psychiatry"}
