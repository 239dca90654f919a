from datetime import date

import pytest

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.io.readers.dates import readings, settle_order

SPELLINGS = """2023-01-16 | 2023/1/16 | 2023-01-16T23:30:00-05:00 | 2023-01-16 08:00:00.000 | 20230116 | 202301161030
    | 16/01/2023 | 16-1-2023 | 16.01.2023 | 16/01/23 | 16/01/2023 3:05 p. m. | 16/01/2023 10.30 | 16012023 | 1/16/2023
    | 16 de enero de 2023 | lunes, 16 de Enero del 2023 | 16-ene.-23 | 16JAN2023:10:00:00 | Jan 16th, 2023
    | enero 16 de 2023 | 16 de enero de 2023 a las 10:30 | 44942 | 44942,5 | 1673827200000"""


def settled(*texts):
    order = settle_order((("a row", text) for text in texts), "fecha")
    return [readings(text).get(order) for text in texts]


@pytest.mark.parametrize("text", [text.strip() for text in SPELLINGS.split("|")])
def test_usual_spellings(text):
    assert settled(text) == [date(2023, 1, 16)]


@pytest.mark.parametrize("text", ["31/02/2023", "2023-01", "2023", "ayer", "1900-01-01", "9999-12-31", "23026", ""])
def test_what_is_no_date(text):
    assert settled("2023-01-16", text)[1] is None


def test_one_date_settles_the_column():
    assert settled("01/02/2023", "13/02/2023")[0] == date(2023, 2, 1)
    assert settled("01/02/2023", "02/13/2023")[0] == date(2023, 1, 2)
    assert settled("03/03/2023") == [date(2023, 3, 3)]


@pytest.mark.parametrize(
    "texts", [("01/02/2023", "2023-01-20", "31/02/2023"), ("13/02/2023", "02/13/2023"), ("23-01-16",)]
)
def test_the_order_is_never_guessed(texts):
    with pytest.raises(UserError, match=f"{texts[0]}.*--date-order"):
        settled(*texts)


def test_short_years_with_dashes_come_last_if_that_keeps_the_years_together():
    assert settled("16-01-23", "28-02-23") == [date(2023, 1, 16), date(2023, 2, 28)]
    with pytest.raises(UserError, match="--date-order"):
        settled("23-01-16", "23-02-28")


def test_dates_that_excel_swapped_are_noticed():
    converted = [f"2023-{month:02}-03" for month in range(1, 13)]
    with pytest.raises(UserError, match="swaps day and month"):
        settled(*converted, "16/03/2023")
    assert settled(*converted, "2023-03-20", "16/03/2023")[-1] == date(2023, 3, 16)
    assert settled(*(f"2023-03-{day:02}" for day in range(1, 13)), "16/03/2023")[-1] == date(2023, 3, 16)
