"""Generated exports: a clean one is read whole, and in a damaged one each note is read as it was or reported."""

import csv
import io
import json
import random
import re
import uuid

import pytest

from es_psych_concepts.core.folding import fold

SENTENCES = [
    "Refiere ideación suicida, sin plan, desde hace días.",
    "Niega alucinaciones; duerme bien.",
    'Dice "no quiero vivir", y llora.',
    "María López, de 34 años, VIH positiva, vive con Juan Pérez.",
    "CRISIS DE PÁNICO Y DEPRESIÓN",
    "¿Duerme? No. ¿poca energía? Sí 😢 ansiedad→insomnio",
    "Sertralina 50 mg/día, 2,5 mg de olanzapina, control en 15 días",
    "2,5 mg por la noche, 1,5 mg, 0,5 mg",
    "1, sertralina, 50, mg",
    "Fármaco\tDosis\tVía\tInicio",
    "1\tlitio\t300\t2023",
    "16/01/2023, acude con su madre, tranquilo, colaborador",
    "PHQ9: 14; GAD7: 9; IMC <18, T° 36,5 ± 0,2 µg ≥ 3",
    "Patient’s mood is low—no suicidal intent? Follow-up w/ GP & AA.",
    "Ansiedad,insomnio,tristeza,anhedonia",
    "Se cortó anoche.",
    "",
    "Plan:",
]
SECRETS = ("López", "Pérez", "VIH", "suicida", "olanzapina", "sertralina", "nsomnio", "madre", "litio", " mg")
IDS = [
    str,
    "N{:04}".format,
    lambda n: str(7**n % 1000 + 1000 * n),
    lambda n: str(uuid.UUID(int=7 ** (n + 50) % 2**128)),
]
PATIENTS = [
    lambda n: str(37 ** (n % 4 + 1) + n),
    "P{}".format,
    "HC-{:05}".format,
    lambda n: ("{}", "CC {}9")[n % 2].format(n),
]
LAYOUTS = [
    ("note_id", "patient_id", "date", "text"),
    ("note_id", "patient_id", "text"),
    ("patient_id", "date", "text"),
    ("note_id", "patient_id", "text", "date"),
    ("note_id", "date", "text", "patient_id", "servicio"),
    ("text", "note_id", "patient_id", "date"),
]


class Export:
    def __init__(self, seed):
        self.random = pick = random.Random(seed)
        self.names, self.separator = pick.choice(LAYOUTS), pick.choice(",;\t|")
        note_id, patient = pick.choice(IDS), pick.choice(PATIENTS)
        self.rows = [
            {
                "note_id": note_id(n),
                "patient_id": patient(n),
                "date": f"2023-{pick.randint(1, 12):02}-{pick.randint(1, 28):02}" if pick.random() > 0.1 else "",
                "text": "\n".join(["Acude.", *pick.choices(SENTENCES, k=pick.randint(0, 5))]).strip(),
                "servicio": pick.choice(["Urgencias", "Consulta externa"]),
            }
            for n in range(1, pick.randint(4, 25))
        ]

    def line(self, row, **changes):
        text = io.StringIO()
        csv.writer(text, delimiter=self.separator).writerow([(row | changes)[name] for name in self.names])
        return text.getvalue()

    def raw_line(self, row, text):
        return self.separator.join((row | {"text": text})[name] for name in self.names) + "\r\n"

    def content(self, damage=None, share=0):
        lines = [damage(self, row) if self.random.random() < share else self.line(row) for row in self.rows]
        return self.separator.join(self.names) + "\r\n" + "".join(lines)


def in_cell(change):
    return lambda export, row: export.line(row, text=change(row["text"]))


def recoded(written, read):
    def damage(export, row):
        row["text"] = re.sub("[^ -~\\sáéíóúñÁÉÍÓÚÑ¿]", " ", row["text"])  # a lost symbol breaks no word
        return export.line(row, text=row["text"].encode(written, "replace").decode(read, "replace"))

    return damage


def stray_quote(export, row):
    """Typed by hand, in an export that quotes nothing."""
    text = row["text"].replace("\n", " ").replace(export.separator, " ").replace('"', "")
    row["text"] = export.random.choice(['"{}', '{}"', "{}", "{}"]).format(text)
    return export.raw_line(row, row["text"])


def as_rtf(text):
    units = memoryview(text.encode("utf-16-le")).cast("h")
    body = "".join(chr(unit) if 0 < unit < 128 else f"\\u{unit}?" for unit in units)
    return "{\\rtf1\\ansi " + body.replace("\n", "\\par ") + "}"


def as_html(text):
    escaped = text.replace("&", "&amp;").replace("<", "&lt;").encode("ascii", "xmlcharrefreplace").decode()
    return "".join(f"<p><b>{line}</b></p>" for line in escaped.split("\n"))


# Each with the share of the rows that it strikes. An encoding strikes them all.
DAMAGE = {
    "no quotes": (lambda export, row: export.raw_line(row, row["text"]), 1),
    "some quotes lost": (lambda export, row: export.raw_line(row, row["text"]), 0.3),
    "stray quotes": (stray_quote, 1),
    "mac": (recoded("mac_roman", "cp1252"), 1),
    "dos": (recoded("cp850", "cp1252"), 1),
    "read as mac": (recoded("cp1252", "mac_roman"), 1),
    "read as dos": (recoded("cp1252", "cp850"), 1),
    "ascii": (recoded("ascii", "ascii"), 1),
    "utf-8 twice": (recoded("utf-8", "cp1252"), 0.3),
    "not utf-8": (recoded("cp1252", "utf-8"), 0.3),
    "json escapes": (in_cell(lambda text: json.dumps(text)[1:-1].replace('\\"', '"')), 0.3),
    "escaped lines": (in_cell(lambda text: text.replace("\n", "\\r\\n")), 1),
    "html": (in_cell(as_html), 0.5),
    "rtf": (in_cell(as_rtf), 0.5),
    "hexadecimal": (in_cell(lambda text: "0x" + text.encode().hex()), 0.3),
}


def words(text):
    return re.findall(r"\w+", fold(text))


def test_a_clean_export_has_no_failed_row(read, seeds=range(60)):
    for seed in seeds:
        export = Export(seed)
        found = [(note.patient_id, note.text, note.failure) for note in read(export.content())]
        assert found == [(row["patient_id"], row["text"], "") for row in export.rows], seed


@pytest.mark.parametrize("kind", DAMAGE)
def test_each_note_of_a_damaged_export_is_read_as_it_was_or_reported(read, kind, seeds=range(25)):
    for seed in seeds:
        export = Export(seed)
        notes = read(export.content(*DAMAGE[kind]))
        shown = " ".join(f"{note.id} {note.patient_id} {note.place} {note.failure} {note.warnings}" for note in notes)
        assert not any(word in shown for word in SECRETS), seed
        # Each patient has one note, so none may be missing, and none may have another's.
        by_patient = {note.patient_id: note for note in notes if note.patient_id}
        assert by_patient.keys() == {row["patient_id"] for row in export.rows}, seed
        assert all(note.failure for note in notes if not note.patient_id), seed
        for row in export.rows:
            note = by_patient[row["patient_id"]]
            assert note.failure or words(note.text) == words(row["text"]), seed
