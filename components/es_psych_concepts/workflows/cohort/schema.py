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

CREATE TABLE decisions (
    decision INTEGER PRIMARY KEY AUTOINCREMENT,
    note INTEGER NOT NULL,
    kind TEXT NOT NULL,
    label TEXT NOT NULL,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    verdict TEXT NOT NULL,
    cells TEXT NOT NULL,
    template INTEGER,
    reviewer TEXT NOT NULL,
    time TEXT NOT NULL,
    undone_by TEXT,
    undone_at TEXT,
    digest BLOB NOT NULL,
    ahead TEXT,
    words TEXT,
    behind TEXT,
    trouble TEXT,
    shift INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX decisions_by_note ON decisions (note);
CREATE INDEX decisions_by_template ON decisions (template);
CREATE INDEX decisions_in_trouble ON decisions (template) WHERE trouble IS NOT NULL AND undone_at IS NULL;

CREATE TABLE templates (
    template INTEGER PRIMARY KEY,
    concept TEXT NOT NULL,
    verdict TEXT NOT NULL,
    flags TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    time TEXT NOT NULL,
    undone_by TEXT,
    undone_at TEXT
);
CREATE TABLE template_keys (key INTEGER PRIMARY KEY, template INTEGER NOT NULL);

CREATE TABLE samples (
    sample INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    label TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    time TEXT NOT NULL,
    design TEXT NOT NULL
);
CREATE TABLE sampled (
    sample INTEGER,
    position INTEGER,
    patient_id TEXT NOT NULL,
    affirmed INTEGER NOT NULL,
    digest BLOB NOT NULL,
    judgement TEXT,
    blind_judgement TEXT,
    reviewer TEXT,
    time TEXT,
    PRIMARY KEY (sample, position)
) WITHOUT ROWID;
"""
