"""Add up the pieces of a dose. What is not sure gives no number."""

from dataclasses import dataclass, field

from es_psych_concepts.vocabulary.medications import Ingredient

from .pieces import BESIDES, BRACKET, MOST_TABLETS, Piece

_QUANTITIES = frozenset(("number", "amount", "schedule"))
_MARKS = frozenset(("as_needed", "condition", "depot", "once", "injected", "oral", "level"))
# Without a unit, a whole number up to this is tablets, unless the drug is taken by the milligram.
_LIKELY_TABLETS = 4
_NOTHING = Piece("", 0, 0)


@dataclass(slots=True)
class Dose:
    # The total for a day, where the words say how often it is taken.
    daily_mg: float | None = None
    # An amount that is given with no word on how often.
    lone_mg: float | None = None
    has_unit: bool = False
    # Whether the amount is one that the dose was brought to, as in "hasta 90 mg".
    is_reached: bool = False
    # Whether it says how often, even of drops or of tablets of unknown strength.
    is_regular: bool = False
    # Whether it gives the times of day, so that another line of the same drug may add to it.
    is_by_moments: bool = False
    moments: int = 0
    tablets_at_once: float = 0
    marks: set[str] = field(default_factory=set)

    @property
    def is_as_needed(self) -> bool:
        return "as_needed" in self.marks or "condition" in self.marks


def dose_of(pieces: list[Piece], ingredient: Ingredient, is_changed: bool) -> Dose:
    """`is_changed` says that a verb changes the dose, so that "de 10 a 20 mg" is no range."""
    adder = _Adder(is_changed, is_potent=ingredient.is_plausible(1))
    telling = [
        piece
        for piece, after in zip(pieces, [*pieces[1:], _NOTHING], strict=True)
        if piece.kind != "filler" or (piece.value == BRACKET and after.kind == "amount")
    ]
    for piece, after in zip(telling, [*telling[1:], _NOTHING], strict=False):
        adder.add(piece, after)
    return adder.finish()


class _Adder:
    """Reads from left to right. It holds the strength, and the count that waits for its time of day."""

    def __init__(self, is_changed: bool, is_potent: bool) -> None:
        self._is_changed, self._is_potent = is_changed, is_potent
        self._dose, self._last = Dose(), _NOTHING
        self._strength: float | None = None
        self._mg_per_ml: float | None = None
        self._has_unit = self._in_mg = self._in_drops = self._has_form = False
        self._restart()

    def _restart(self) -> None:
        self._count: float | None = None
        self._total: float | None = 0
        self._moments: set[float] = set()
        self._is_whole = self._is_unsure = self._is_waiting = self._leading_moment = self._is_split = False

    def add(self, piece: Piece, after: Piece) -> None:
        kind = piece.kind
        if kind in _MARKS:
            # In "1-0-1 y otro si precisa", only the extra one is as needed.
            is_added = self._is_waiting or (self._last.kind == "and" and self._last.value == BESIDES)
            # After a dose for each day, "cada 3 meses" and "niveles" tell of something else.
            is_extra = self._dose.is_regular and (is_added or kind in ("depot", "level"))
            self._dose.marks.update(() if is_extra else (kind,))
        elif kind == "change" and after.kind in _QUANTITIES:
            self._change(piece)
        elif kind == "range" and after.kind in _QUANTITIES and self._last.kind in ("number", "amount"):
            self._is_unsure = self._is_unsure or after.kind != "schedule" and self._last.kind in ("number", after.kind)
        elif kind in ("number", "amount"):
            self._quantity(piece, after)
        elif kind in ("schedule", "times", "daily", "moment"):
            self._frequency(piece, after)
        else:
            self._in_mg = self._in_mg or kind == "unit"
            self._in_drops = self._in_drops or kind == "drops"
            self._has_form = self._has_form or kind == "tablet"
        self._last = piece

    def _change(self, piece: Piece) -> None:
        is_range = self._last.kind == "number" and not (piece.value or self._is_changed)
        self._restart()
        self._is_unsure = is_range
        self._dose.is_reached = self._is_changed = bool(piece.value) or self._is_changed
        self._dose.is_regular = False

    def _quantity(self, piece: Piece, after: Piece) -> None:
        # After a whole dose, "y 25 mg por la noche" adds to it, and "1 mg por la mañana y 2 mg por la noche" splits it.
        if self._is_whole and not self._is_waiting and (self._last.kind, self._last.value) != ("and", BESIDES):
            self._is_split = True
        if self._is_split:
            return
        # In "por la mañana 5 mg y por la noche 10 mg", each amount belongs to the time before it.
        if self._last.kind == "moment" and self._leading_moment:
            self._is_waiting, self._dose.is_regular = True, True
            self._strength, self._count = (
                (piece.value, None) if piece.kind == "amount" else (self._strength, piece.value)
            )
            self._add(self._each_time())
            return
        is_added = self._is_waiting and (self._last.kind, self._last.value) == ("and", BESIDES)
        self._is_waiting = True
        if is_added and piece.kind == "number" and piece.value < 1 and (self._count or self._has_form):
            self._count = (self._count or 1) + piece.value  # "un comprimido y medio"
        elif is_added and piece.kind == "amount" and after.kind == "moment" and self._has_unit:
            self._add(self._each_time())  # "300 mg + 100 mg por la noche"
            self._strength, self._count = piece.value, None
        elif after.kind == "millilitres":
            self._liquid(piece, after)
        elif piece.kind == "amount":
            # "Dos comprimidos de 50 mg" multiplies, and "dos comprimidos (100 mg)" says the same thing twice.
            self._count = self._count if self._last.kind == "tablet" else None
            self._strength, self._has_unit, self._in_drops = piece.value, True, False
        elif after.kind in ("tablet", "drops"):
            self._count = piece.value
            self._dose.tablets_at_once = piece.value if after.kind == "tablet" else 0
        elif self._strength and self._is_count(piece, after):
            self._count = piece.value
        else:
            is_sure = after.kind in ("schedule", "number") or piece.value > _LIKELY_TABLETS or piece.looks_like_mg
            is_sure = is_sure or (self._is_potent and (piece.value > 1 or self._last.kind == "change"))
            self._strength = piece.value if is_sure and not piece.is_word else None
            self._count = self._count if self._last.kind == "tablet" else None

    def _is_count(self, number: Piece, after: Piece) -> bool:
        """After a strength. "0,5 mg por la mañana y 1 por la noche" goes on in milligrams, as does "de 1 a 2"."""
        if self._last.kind == "change":
            return number.value <= _LIKELY_TABLETS and not self._is_potent and after.kind not in ("schedule", "number")
        if self._last.kind == "and" and self._moments and self._count is None:
            return False
        if self._last.kind == "tablet" and self._count and self._count <= MOST_TABLETS < number.value:
            return False  # "2 comprimidos de 100"
        return number.value <= MOST_TABLETS or self._last.kind != "and"

    def _liquid(self, piece: Piece, unit: Piece) -> None:
        """A concentration, "1 mg/ml" or "250 mg/5 ml", or else the millilitres that are taken."""
        if piece.kind == "amount":
            self._mg_per_ml, self._strength = piece.value / (unit.value or 1), None
        else:
            self._strength, self._count = self._mg_per_ml and self._mg_per_ml * piece.value, None

    def _frequency(self, piece: Piece, after: Piece) -> None:
        if piece.kind == "moment" and after.kind in ("number", "amount") and self._leads():
            self._leading_moment = True
            return
        repeats = piece.kind == "moment" and not self._is_waiting
        is_said = (
            piece.value in self._moments if piece.value else bool(self._moments - {0}) and self._last.kind != "and"
        )
        if (self._is_whole and not (self._is_waiting and piece.kind == "moment")) or (repeats and is_said):
            return
        if piece.kind == "daily" and (self._moments or after.kind in ("times", "schedule") and self._count):
            return
        # "Por la mañana con el desayuno" is one time, and in "por la noche, cada 12 horas" we cannot tell.
        restates = piece.kind != "moment" or (self._last.kind == "moment" and bool(piece.value) == (0 in self._moments))
        if self._moments and not self._is_waiting and restates:
            self._is_unsure = self._is_unsure or piece.kind != "moment" and piece.value != len(self._moments)
            return
        mg = self._scheduled(piece, after) if piece.kind == "schedule" else self._each_time()
        self._add(mg and mg * piece.value if piece.kind == "times" else mg)
        self._moments.update([piece.value] if piece.kind == "moment" else ())
        self._dose.moments += piece.kind == "moment"
        self._is_whole, self._is_waiting = piece.kind != "moment", False
        self._dose.is_regular, self._dose.is_by_moments = True, piece.kind in ("moment", "schedule")

    def _leads(self) -> bool:
        is_first = not self._moments and not self._is_whole and (self._last.kind == "and" or not self._is_waiting)
        return self._leading_moment or is_first

    def _add(self, mg: float | None) -> None:
        self._total = None if mg is None or self._total is None else self._total + mg

    def _each_time(self) -> float | None:
        count = 1 if self._count is None else self._count
        return None if self._in_drops or not self._strength or count > MOST_TABLETS else self._strength * count

    def _scheduled(self, schedule: Piece, after: Piece) -> float | None:
        if schedule.looks_like_mg:
            return schedule.value
        if self._in_drops or after.kind in ("drops", "millilitres") or self._mg_per_ml:
            return None
        if max(schedule.slots) > MOST_TABLETS or (self._in_mg and not self._strength):
            return schedule.value
        return self._strength and self._strength * schedule.value

    def finish(self) -> Dose:
        dose = self._dose
        if self._is_unsure or dose.is_as_needed or not dose.marks.isdisjoint(("depot", "once", "level")):
            return dose
        if dose.is_regular:
            dose.daily_mg = self._total or None
        elif not dose.marks and (dose.is_reached or not self._has_form):  # "tabletas de 50 mg" is what the box holds
            dose.lone_mg, dose.has_unit = self._each_time(), self._has_unit
        return dose
