"""How far each cue reaches within a sentence."""

from bisect import bisect_left
from collections import defaultdict
from operator import itemgetter
from typing import NamedTuple

from es_psych_concepts.core.fields import BREAK, CLAUSE, ITEM
from es_psych_concepts.core.mention import FLAGS
from es_psych_concepts.matching.automaton import Match
from es_psych_concepts.matching.words import Words
from es_psych_concepts.vocabulary import Cue, Vocabulary
from es_psych_concepts.vocabulary.model import CLEARS_FLAG, SETS_FLAG

# No cue reaches further, which bounds the work per cue, and so keeps a note without punctuation linear.
MAX_SCOPE = 60
_MAX_ITEM_WORDS = 5
# A mention this near counts as the next thing, as "alcohol" does in "consumo de alcohol".
_NEAR = 3
_SHORT_WORD = 4
_MAX_FRAGMENT_WORDS = 10
_ABOUT_A_CLAUSE = ("family", "historical")
_BRIEF_HEADINGS = frozenset(("family", "hypothetical"))


class Reason(NamedTuple):
    rule: str
    start: int
    end: int


class Target(NamedTuple):
    start: int
    end: int
    label: str
    reasons: dict[str, Reason]


class Marks(NamedTuple):
    """What is known of a note's positions."""

    # For each one inside a mention, where that mention starts.
    symptoms: dict[int, int]
    # The kind of edge that the layout found before it.
    edges: dict[int, str]


class ListWords(NamedTuple):
    # "Ni" and "o" show that the commas before them were those of a list. "Y" does so only where none were typed.
    closers: frozenset[str]
    joiners: frozenset[str]


class Rule:
    """A cue, with its settings in the form that the engine reads; docs/guide/status.md explains them."""

    def __init__(self, cue: Cue, vocabulary: Vocabulary) -> None:
        self.id = cue.id
        self.terminates = cue.direction == "TERMINATE"
        self.forward = cue.direction in ("FORWARD", "BIDIRECTIONAL")
        self.backward = cue.direction in ("BACKWARD", "BIDIRECTIONAL")
        self.sets = cue.category in SETS_FLAG and (self.forward or self.backward)
        self.clears = cue.category in CLEARS_FLAG
        self.flag = (SETS_FLAG | CLEARS_FLAG).get(cue.category, "")
        self.ends: list[str] = cue.metadata.get("ends", FLAGS) if self.terminates else []
        self.scope = min(cue.max_scope or MAX_SCOPE, MAX_SCOPE)
        self.max_targets = cue.max_targets or MAX_SCOPE
        self.commas: str = cue.metadata.get("commas", "always")
        self.takes_lists = self.commas == "always" and self.flag not in _ABOUT_A_CLAUSE
        self.within: bool = cue.metadata.get("within", False)
        self.dates: bool = cue.metadata.get("dates", False)
        self.continues_story: bool = cue.metadata.get("story", False)
        self.may_set = self.sets or self.continues_story
        self.sets_time = self.dates or self.clears and self.flag == "historical"
        self.follows: bool = cue.metadata.get("follows", False)
        self.needs_subject: bool = cue.metadata.get("follows_subject", False)
        self.follows |= self.needs_subject
        self.subject: bool = cue.metadata.get("subject", False)
        self.after_mention: bool = cue.metadata.get("after_mention", False)
        # Within how many words a mention must begin. To end a denial wrongly is worse than to begin one.
        self.before_mention = 0 if not cue.metadata.get("before_mention") else 1 if self.terminates else _NEAR
        self.weak: bool = cue.metadata.get("weak", False)
        self.opens_sentence: bool = cue.metadata.get("opens_sentence", False)
        self.unless: list[str] = cue.metadata.get("unless", [])
        self.sections: list[str] | None = cue.metadata.get("sections")
        self._allowed = None if cue.allowed_types is None else _with_descendants(cue.allowed_types, vocabulary)
        self._excluded = _with_descendants(cue.excluded_types or [], vocabulary)
        self.is_choosy = self._allowed is not None or bool(self._excluded)

    def applies_to(self, label: str) -> bool:
        return label.lower() not in self._excluded and (self._allowed is None or label.lower() in self._allowed)


def _with_descendants(labels: list[str], vocabulary: Vocabulary) -> frozenset[str]:
    named = {label.lower() for label in labels}
    return frozenset(named.union(c.lower() for c, line in vocabulary.lineages.items() if named.intersection(line)))


def _opens_mention(words: Words, mention_start: int, position: int) -> bool:
    """Whether at most a short word comes before, as in "ya no duerme" but not in "salidas sin rumbo"."""
    return (
        position == mention_start or position == mention_start + 1 and len(words.folded[mention_start]) <= _SHORT_WORD
    )


class Sentence:
    def __init__(
        self,
        words: Words,
        start: int,
        end: int,
        matches: list[Match[Rule]],
        marks: Marks,
        list_words: ListWords,
    ) -> None:
        self.words, self.start, self.end = words, start, end
        self._list_words = list_words
        self._symptoms, self._edges = symptoms, edges = marks
        self._stops: dict[str, set[int]] = defaultdict(set)
        self._weak_stops: dict[str, set[int]] = defaultdict(set)
        self.cues: list[Match[Rule]] = []
        for match in matches:
            rule = match.value
            opens_with_mark = match.end - match.start > 1 and not words.folded[match.start].isalnum()
            mention_start = symptoms.get(match.start + (opens_with_mark and not rule.terminates))
            if rule.before_mention and not any(
                symptoms.get(i) == i for i in range(match.end, match.end + rule.before_mention)
            ):
                continue
            if rule.terminates:
                mark = match.start - rule.weak  # a semicolon that parts the items of a list ends nothing
                if edges.get(mark) == ITEM and not words.folded[mark].isalnum():
                    continue
                if mention_start in (None, match.start) and (not rule.after_mention or match.start - 1 in symptoms):
                    for flag in rule.ends:
                        (self._weak_stops if rule.weak else self._stops)[flag].add(match.start)
            elif mention_start is not None and not rule.within:
                # The "no" of "no duerme" negates nothing, and it opens a new statement.
                if rule.flag == "negated" and rule.forward and _opens_mention(words, mention_start, match.start):
                    self._stops["negated"].add(mention_start)
            elif rule.forward or rule.backward:
                self.cues.append(match)
                if rule.clears and not rule.weak:
                    self._stops[rule.flag].add(match.start)

    def still_holding(self, reasons: dict[str, Reason]) -> dict[str, Reason]:
        """What a heading set, less the flags that the sentence's first words end, as "Actualmente" does for history."""
        opening = (cue.value for cue in self.cues if cue.start - self.start < 2)
        ended = {rule.flag for rule in opening if rule.clears and not rule.weak}
        # A long sentence further down, with no cue of its own, has gone back to the patient's own symptoms.
        if self.end - self.start > _MAX_FRAGMENT_WORDS:
            uncued = _BRIEF_HEADINGS - {cue.value.flag for cue in self.cues if cue.value.sets and cue.value.forward}
            ended |= {flag for flag in uncued & reasons.keys() if reasons[flag].end + 1 < self.start}
        return {flag: reason for flag, reason in reasons.items() if flag not in ended}

    def left_open(self) -> dict[str, Reason]:
        """The cues that reach the colon at the end of the sentence, and so govern the list below it."""
        return {
            cue.value.flag: Reason(cue.value.id, cue.start, cue.end)
            for cue in self.cues
            if cue.value.forward and not cue.value.clears and self._reach_forward(cue) >= self.end
        }

    def judge(self, targets: list[Target], inherited: dict[str, Reason]) -> None:
        """Fill in the reasons of the targets, which come in the order of the text. The nearest cue decides."""
        nearest: dict[tuple[int, str], tuple[tuple[bool, int], Match[Rule]]] = {}
        starts = [target.start for target in targets]
        for cue in self.cues if targets else ():
            for number, distance in self._reached(cue, targets, starts):
                key, rank = (number, cue.value.flag), (cue.value.weak, distance)
                if key not in nearest or rank < nearest[key][0]:
                    nearest[key] = rank, cue
        for target in targets if inherited else ():
            target.reasons.update(inherited)
            # Under a heading, a differential diagnosis opens its sentence. What follows are the reasons for it.
            doubt = inherited.get("uncertain")
            if doubt and doubt.end + 1 < self.start < target.start - _MAX_FRAGMENT_WORDS:
                del target.reasons["uncertain"]
        for (number, flag), (_, cue) in sorted(nearest.items(), key=lambda item: bool(item[1][1].value.unless)):
            reasons = targets[number].reasons
            if cue.value.clears:
                reasons.pop(flag, None)
            elif reasons.keys().isdisjoint(cue.value.unless):
                reasons[flag] = Reason(cue.value.id, cue.start, cue.end)

    def _reached(self, cue: Match[Rule], targets: list[Target], starts: list[int]) -> list[tuple[int, int]]:
        """The number of each target that the cue governs, with its distance."""
        # A mention may begin inside a cue, as in "no [impresiona alucinado]".
        rule, split = cue.value, bisect_left(starts, cue.start + 1)
        found = []
        if rule.forward and split < len(starts) and starts[split] < cue.end + rule.scope:
            reach = self._reach_forward(cue)
            last = bisect_left(starts, reach, split)
            if reach == cue.end + rule.scope:
                while split < last < min(len(starts), split + MAX_SCOPE) and self._is_joined(targets, last, rule.flag):
                    last += 1
            ahead = range(split, last)
            found += [(n, max(1, starts[n] - cue.end + 1)) for n in ahead if rule.within or targets[n].end > cue.end]
        if (rule.backward or rule.within) and split:
            limit = self._reach_backward(cue) if rule.backward else cue.start
            for number in range(bisect_left(starts, limit - MAX_SCOPE), split):
                if targets[number].end > limit and (rule.within or targets[number].end <= cue.start):
                    found.append((number, max(0, cue.start - targets[number].end)))
        if rule.is_choosy:
            found = [each for each in found if rule.applies_to(targets[each[0]].label)]
        found.sort(key=itemgetter(1))
        if len(found) <= rule.max_targets:
            return found
        # Mentions that share their last word count as one: "abuso de benzodiacepinas" has two.
        ends = {targets[number].end for number, _ in found[: rule.max_targets]}
        return [each for each in found if targets[each[0]].end in ends]

    def _is_joined(self, targets: list[Target], number: int, flag: str) -> bool:
        """Whether a mention hangs on the one before it, as in "heroína y cocaína", and so shares its cue."""
        before, start = targets[number - 1].end, targets[number].start
        between = self.words.folded[before:start]
        is_parted = between == [","] if between else start in self._edges or start in self._weak_stops[flag]
        return len(between) < 2 and not is_parted and self._stops[flag].isdisjoint((before, start))

    def _reach_forward(self, cue: Match[Rule]) -> int:
        """The first position after the cue that is out of its scope."""
        return self._walk(cue, range(cue.end, min(self.end, cue.end + cue.value.scope)), "(", ")")

    def _reach_backward(self, cue: Match[Rule]) -> int:
        """The first position before the cue that is in its scope."""
        return self._walk(cue, range(cue.start - 1, max(self.start, cue.start - cue.value.scope) - 1, -1), ")", "(") + 1

    def _walk(self, cue: Match[Rule], positions: range, opener: str, closer: str) -> int:
        """Where a walk away from the cue ends: at a terminator, at the cue's own closing bracket, or at a comma."""
        rule, folded, edges, forward = cue.value, self.words.folded, self._edges, positions.step > 0
        stops, weak_stops, depth = self._stops[rule.flag], self._weak_stops[rule.flag], 0
        # After a colon comes a list, whatever parts its items.
        if forward and ":" in folded[cue.end - 1 : cue.end + 1] and rule.commas == "always":
            edges = {at: BREAK for at in positions if edges.get(at) == BREAK and folded[at].isalpha()}
            items = {at for at in positions if self._symptoms.get(at) == at}
            stops, weak_stops = stops - items, set()
        elif forward and edges.get(cue.end) == BREAK and folded[cue.end - 1] == "/":
            return cue.end  # the "S/" of a SOAP note is no "sin"
        elif forward and cue.end in weak_stops:
            weak_stops = weak_stops - {cue.end}  # the cue has yet to govern anything
        # A weak terminator ends any cue, and a comma a "list" cue, unless a later "ni" or "o" shows that it only
        # parted the items of one list.
        open_comma: int | None = None
        last_comma, in_list, is_guessed = 0, False, True
        for position in positions:
            word = folded[position]
            if edges and depth <= 0 and position != positions.start and not cue.outer_start < position < cue.outer_end:
                edge = edges.get(position + (not forward))
                if edge == BREAK and not forward and folded[position + 1].isalpha():
                    edge = None  # a later field may speak of an earlier one: "Fármaco: litio Estado: suspendido"
                ends_subject = rule.flag == "family" and (edge == CLAUSE or position in self.words.line_breaks)
                if edge == BREAK or edge and (rule.commas == "never" or ends_subject):
                    return position if open_comma is None else open_comma
                if edge == CLAUSE and not rule.dates or edge and not in_list and rule.commas == "list":
                    open_comma = position if open_comma is None else open_comma
                last_comma = position if edge else last_comma
            if word == opener:
                depth += 1
            elif word == closer and self._edges.get(position - 1) != BREAK:  # not that of an item's number: "1)"
                depth -= 1
                # A date in brackets is about what stands before them.
                if depth < 0 and forward:
                    return position if open_comma is None else open_comma
            elif depth > 0:
                continue
            elif position in stops or (word == "," and rule.commas == "never"):
                return position if open_comma is None else open_comma
            elif word in self._list_words.closers:
                open_comma, in_list, is_guessed = None, not forward, True
            elif word in self._list_words.joiners and is_guessed and rule.takes_lists and position not in weak_stops:
                open_comma = None
            elif position in weak_stops or (word == "," and not in_list and rule.commas == "list"):
                open_comma, last_comma, is_guessed = position if open_comma is None else open_comma, position, False
            elif word == ",":
                last_comma = position
            elif open_comma is not None and abs(position - last_comma) > _MAX_ITEM_WORDS:
                return open_comma
        return positions.stop if open_comma is None else open_comma
