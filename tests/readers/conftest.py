import pytest

from es_psych_concepts.io.readers import NoteReader, Source


@pytest.fixture
def read(tmp_path):
    def read(content, name="notes.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        reader = NoteReader(Source(tmp_path / name, **options))
        notes = list(reader)
        assert len(notes) == len(reader)
        return notes

    return read
