"""Dates and the readers' reasons, in the reviewer's language."""

import re
from datetime import datetime

from es_psych_concepts.core.texts import Texts, text_table


def day(date: str | None, t: Texts) -> str:
    """Of 2024-03-14, 2024-03 or 2024. The month is a word, since countries order the numbers differently."""
    if not date:
        return t("view.undated")
    year, *rest = date.split("-")
    month = [t("app.months").split()[int(rest[0]) - 1]] if rest else []
    return "\N{NO-BREAK SPACE}".join([*(each.lstrip("0") for each in rest[1:]), *month, year])


def moment(time: str, t: Texts) -> str:
    local = datetime.fromisoformat(time).astimezone()
    return f"{day(local.date().isoformat(), t)}, {local:%H:%M}"


def place(where: str, t: Texts) -> str:
    """Such as "sheet Mayo, row 7"."""
    return re.sub(r"(?:^|(?<=, ))(row|line|sheet)(?= )", lambda found: t(f"app.{found[0]}"), where)


def problem(reason: str, t: Texts) -> str:
    """Why a note failed, was skipped or has a warning."""
    return reason if t.language == "en" else _reworded("problem", reason, t)


def doubt(message: str, t: Texts) -> str:
    """What a reader says of a whole export, without the command line's options."""
    return _reworded("doubt", message, t)


def _reworded(table: str, said: str, t: Texts) -> str:
    """The readers speak English. In these tables, a key is a regular expression for what they say."""
    for pattern in text_table(table):
        if found := re.search(pattern, said):
            return t(f"{table}.{pattern}", **{name: place(each, t) for name, each in found.groupdict().items()})
    return said
