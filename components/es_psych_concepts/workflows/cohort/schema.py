"""The tables that outlive the findings. Those of the findings follow from the pipeline: see extract/tables.py."""

FORMAT_VERSION = 1
# "EsPs", by which a cohort is told from any other SQLite file.
APPLICATION_ID = 0x45735073
LASTING = """
CREATE TABLE about (name TEXT PRIMARY KEY, value TEXT);

CREATE TABLE texts (
    note INTEGER PRIMARY KEY,
    note_id TEXT NOT NULL UNIQUE,
    given_id TEXT,
    plain_id TEXT,
    patient_id TEXT,
    date TEXT,
    digest BLOB NOT NULL,
    source TEXT,
    place TEXT,
    failure TEXT,
    skipped TEXT,
    incomplete INTEGER,
    warnings TEXT,
    parts TEXT,
    columns TEXT,
    text TEXT
);
CREATE INDEX texts_by_digest ON texts (digest, plain_id);
CREATE INDEX texts_by_plain_id ON texts (plain_id, patient_id) WHERE plain_id IS NOT NULL;

CREATE TABLE waiting (patient_id TEXT PRIMARY KEY, affirmed TEXT) WITHOUT ROWID;

CREATE TABLE changes (
    run INTEGER,
    date TEXT,
    patient_id TEXT,
    concept TEXT,
    change TEXT,
    PRIMARY KEY (run, patient_id, concept)
) WITHOUT ROWID;

CREATE TABLE withdrawn (plain BLOB, spelled BLOB, PRIMARY KEY (plain, spelled)) WITHOUT ROWID;
"""
