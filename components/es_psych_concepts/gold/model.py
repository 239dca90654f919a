from dataclasses import dataclass, field


@dataclass(frozen=True)
class GoldSpan:
    start: int
    end: int
    label: str
    flags: tuple[str, ...] = ()
    value: float | str | None = None


@dataclass(frozen=True)
class GoldNote:
    id: str
    text: str
    spans: tuple[GoldSpan, ...] = ()
    patient_id: str | None = None
    # Whatever else the note's header or row holds, such as a date or a section.
    meta: dict[str, object] = field(default_factory=dict)
