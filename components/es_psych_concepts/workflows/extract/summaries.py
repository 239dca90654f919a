"""What takes all of a patient's notes: the sentences that were copied, and the status of each concept."""

from collections.abc import Iterable, Iterator
from itertools import tee

from es_psych_concepts.vocabulary import Vocabulary

from .patients import Criteria, Patient, mark_copies
from .progress import Progress, silent
from .results import Result
from .store import SUMMARIES, Store

_PATIENTS_PER_REPORT = 100


def summarise(
    store: Store, vocabulary: Vocabulary, criteria: Criteria, among: str = "", progress: Progress = silent
) -> None:
    """Fill the store's summaries anew, for all patients or for those that the query `among` gives. Commits nothing."""
    chosen = f"patient_id IN ({among})" if among else "patient_id > ''"
    store.db.execute(f"DELETE FROM copies WHERE note IN (SELECT note FROM notes WHERE {chosen})")
    for table in SUMMARIES:
        store.db.execute(f"DELETE FROM {table} WHERE {chosen}")
    total = store.one(f"SELECT count(DISTINCT patient_id) FROM notes WHERE {chosen}")
    for done, (patient_id, group) in enumerate(store.by_patient("mentions", "labels", where=chosen), 1):
        _save(store, Patient(patient_id, vocabulary, criteria), _with_copies(store, group))
        if done == total or not done % _PATIENTS_PER_REPORT:
            progress("patients", done, total)


def summarise_aside(store: Store, vocabulary: Vocabulary, criteria: Criteria) -> None:
    """The same under other criteria, in temporary tables that hide the stored ones until the store is closed."""
    store.create_summaries(temporary=True)
    tables = ("mentions", "labels", *(["copies"] if criteria.exclude_copied else []))
    for patient_id, group in store.by_patient(*tables):
        _save(store, Patient(patient_id, vocabulary, criteria), (result for _, result in group))


def _with_copies(store: Store, group: Iterable[tuple[int, Result]]) -> Iterator[Result]:
    own, again = tee(group)
    for (note, _), result in zip(own, mark_copies(result for _, result in again), strict=True):
        store.insert("copies", [(note, *copy) for copy in result.copied_from.items()])
        yield result


def _save(store: Store, patient: Patient, results: Iterable[Result]) -> None:
    for result in results:
        patient.add(result)
    summary = patient.summary()
    store.insert("patients", [(*summary.totals, summary.is_complete)])
    store.insert("patient_concepts", summary.rows)
