from datetime import date

import pytest
import regex

from es_psych_concepts.core.dates import YEARS_AHEAD, DatesInText, whole_date

LATEST = date.today().year + YEARS_AHEAD


def in_text(text):
    dates = DatesInText("es")
    return dates.iso(regex.search(dates.pattern, text, regex.IGNORECASE), dates.order_in(text))


@pytest.mark.parametrize("year", [LATEST, LATEST - 99, LATEST - 70, 2000])
def test_a_short_year_is_the_same_in_a_cell_and_in_a_note(year):
    written = f"14/03/{year % 100:02}"
    assert whole_date(written) == {"dmy": date(year, 3, 14)}
    assert in_text(f"Ingreso el {written}.") == f"{year}-03-14"


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        ("en 2021", "2021"),
        ("en Marzo de 2021", "2021-03"),
        ("el 29 de febrero", "XXXX-02-29"),
        ("el 3/4/2021 y el 4/25/2021", "2021-03-04"),
        ("el 31/02/2021", ""),
        ("a las 10:30", None),
    ],
)
def test_a_date_in_a_note_gives_as_much_as_it_states(text, iso):
    assert in_text(text) == iso
