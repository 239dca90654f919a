"""Match thousands of patterns in one pass.

spaCy's Matcher tries every pattern at every token. This is a trie of the patterns that is built as words arrive, so a
word costs one dictionary look-up however many patterns there are. No pattern is unbounded, so time is linear.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from ..text.words import fold
from .lexicon import Keys, Lexicon
from .notation import Choice, Notation, Pattern, Sequence, Word

T = TypeVar("T")
_MAX_TRANSITIONS = 400_000

# A pattern on its way: its number, what is left of it, and after how many words it passed its marks.
_Item = tuple[int, Sequence, tuple[int, ...]]


class Match(NamedTuple, Generic[T]):
    start: int
    end: int
    value: T
    # The whole stretch that matched, context included.
    outer_start: int
    outer_end: int


class _Node:
    """The patterns that are still possible after one sequence of keys."""

    def __init__(self, items: Iterable[_Item], depth: int) -> None:
        self.depth = depth
        self.finished: list[tuple[int, tuple[int, ...]]] = []
        self._waiting: dict[Word, list[_Item]] = {}
        pending, seen = list(items), set()
        while pending:
            if (item := pending.pop()) in seen:
                continue
            seen.add(item)
            number, elements, marks = item
            if not elements:
                self.finished.append((number, marks or (0, depth)))
            elif isinstance(head := elements[0], Word):
                self._waiting.setdefault(head, []).append((number, elements[1:], marks))
            elif isinstance(head, Choice):
                pending += [(number, option + elements[1:], marks) for option in head.options]
            else:
                pending.append((number, elements[1:], (*marks, depth)))

    @cached_property
    def words(self) -> dict[str, list[Word]]:
        by_key: dict[str, list[Word]] = {}
        for word in self._waiting:
            for key in word.keys:
                by_key.setdefault(key, []).append(word)
        return by_key

    def after(self, words: list[Word]) -> frozenset[_Item]:
        return frozenset(item for word in words for item in self._waiting[word])


class _State(dict[Keys, "_State | None"]):
    """The nodes reached by a sequence of words. As a dict, it gives the state after one more word."""

    def __init__(self, nodes: frozenset[_Node], graph: "_Graph") -> None:
        self.nodes = nodes
        self.graph = graph
        self.finished = sorted({each for node in nodes for each in node.finished})

    def __missing__(self, keys: Keys) -> "_State | None":
        self[keys] = state = self.graph.step(self.nodes, keys)
        return state


class _Graph:
    def __init__(self, patterns: list[Pattern]) -> None:
        self.transitions = 0
        self._nodes: dict[tuple[frozenset[_Item], int], _Node] = {}
        self._edges: dict[tuple[_Node, str], _Node] = {}
        self._states: dict[frozenset[_Node], _State] = {}
        root = _Node(((number, pattern.elements, ()) for number, pattern in enumerate(patterns)), 0)
        self.start = _State(frozenset([root]), self)

    def step(self, nodes: frozenset[_Node], keys: Keys) -> _State | None:
        self.transitions += 1
        reached = frozenset([self._follow(node, key) for node in nodes for key in keys if key in node.words])
        if reached and reached not in self._states:
            self._states[reached] = _State(reached, self)
        return self._states.get(reached)

    def _follow(self, node: _Node, key: str) -> _Node:
        if (node, key) not in self._edges:
            target = node.after(node.words[key]), node.depth + 1
            if target not in self._nodes:
                self._nodes[target] = _Node(*target)
            self._edges[node, key] = self._nodes[target]
        return self._edges[node, key]


class Automaton(Generic[T]):
    """Finds every match of its patterns, each of which stands for a value."""

    def __init__(self, notation: Notation, rules: list[tuple[Pattern, T]], correct_spelling: bool = False) -> None:
        self._rules = rules
        self._edges = frozenset(map(fold, notation.vocabulary.grammar.clause_edges))
        patterns = [pattern for pattern, _ in rules]
        self._lexicon = Lexicon(notation.vocabulary, _keys_in(patterns), correct_spelling)
        self._graph = _Graph(patterns)

    def find(self, texts: list[str], start: int, end: int) -> list[Match[T]]:
        """The matches within one sentence, `texts[start:end]`."""
        return self._scan(texts, start, end, end - start)

    def find_at(self, texts: list[str], start: int, end: int) -> list[Match[T]]:
        """The matches that begin at `start`."""
        return self._scan(texts, start, end, 1) if self._graph.start[self._lexicon[texts[start]]] is not None else []

    def _scan(self, texts: list[str], start: int, end: int, openings: int) -> list[Match[T]]:
        if self._graph.transitions > _MAX_TRANSITIONS:
            self._graph = _Graph([pattern for pattern, _ in self._rules])
        sentence = list(map(self._lexicon.__getitem__, texts[start:end]))
        count, matches = len(sentence), []
        for first, state in enumerate(map(self._graph.start.__getitem__, sentence[:openings])):
            after = first + 1
            while state is not None:
                for number, (opening, closing) in state.finished:
                    pattern, value = self._rules[number]
                    if pattern.opens_clause and first and not self._is_edge(texts[start + first - 1]):
                        continue
                    if pattern.closes_clause and after < count and not self._is_edge(texts[start + after]):
                        continue
                    outer = start + first
                    matches.append(Match(outer + opening, outer + closing, value, outer, start + after))
                if after == count:
                    break
                state = state[sentence[after]]
                after += 1
        return matches

    def _is_edge(self, text: str) -> bool:
        return not text[0].isalnum() or fold(text) in self._edges


def _keys_in(patterns: list[Pattern]) -> Iterator[str]:
    pending, seen = [element for pattern in patterns for element in pattern.elements], set()
    keys: set[str] = set()
    while pending:
        if (element := pending.pop()) not in seen:
            seen.add(element)
            if isinstance(element, Word):
                keys.update(element.keys)
            elif isinstance(element, Choice):
                pending += [each for option in element.options for each in option]
    return iter(keys)
