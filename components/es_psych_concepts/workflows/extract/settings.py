"""The options for the tables."""

from dataclasses import asdict, dataclass
from typing import Any

from es_psych_concepts.core.errors import UserError

from .patients import Criteria
from .study.index_dates import IndexDates


@dataclass(frozen=True)
class Settings:
    """What shapes the tables. Changing it never runs the pipeline again."""

    task: str = "affirmed"
    formats: tuple[str, ...] = ("csv",)
    criteria: Criteria = Criteria()
    # "month", "quarter" or "year".
    period: str | None = None
    index_dates: IndexDates | None = None
    omop: bool = False
    # The export's columns that go into details.csv.
    keep_columns: tuple[str, ...] = ()

    def check(self, has_patients: bool, has_dates: bool) -> None:
        self.criteria.check(has_patients, has_dates)
        if (self.period or self.index_dates) and not (has_patients and has_dates):
            raise UserError("--period and --index-dates need notes with a patient column and a date column.")

    def to_dict(self) -> dict[str, Any]:
        criteria = asdict(self.criteria)
        criteria |= {edge: criteria[edge] and str(criteria[edge]) for edge in ("since", "until")}
        study = {"period": self.period, "index_dates_hash": self.index_dates and self.index_dates.hash}
        further = study | {"omop": self.omop, "keep_columns": list(self.keep_columns)}
        given = {name: value for name, value in further.items() if value}
        return {"task": self.task, "formats": list(self.formats), **criteria, **given}
