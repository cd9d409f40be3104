"""The chance that one term of a call (a table, a path, a flag) is wrong.

Errors often name their culprit. From that the guard learns which terms are wrong, and also where
an untried term is risky: a new name after FROM mostly fails, and a new text in quotes does not.
"""

import math

from .counts import WHOLE, Counts, contexts, logistic, logit
from .traits import WORD, TermPosition, Traits, trait

# A term's chance of being the culprit, by what is known of it, until the tool's own calls say otherwise.
_PRIOR_BLAME = {"named": 0.55, "failed": 0.15, "new": 0.12, "disputed": 0.1, "shown": 0.03, "moved": 0.02}


def untried_terms(counts: Counts, traits: Traits) -> dict[str, str]:
    """The terms that have never worked after the token that they follow here, each with its state."""
    return {
        term: _state_of(counts, term) + (" literal" if place.literal else "")
        for term, place in traits.places.items()
        if trait("slot", place.before, term) not in counts.worked.of
    }


def untried_values(counts: Counts, traits: Traits) -> dict[str, str]:
    """For each argument whose value has not yet worked, whether the tool at least knows its words."""
    untried = (member.split("\x1f", 2) for member in sorted(counts.worked.unseen(traits.families["value"])))
    return {path: "known" if _is_known(counts, value.lower()) else "new" for _, path, value in untried}


def weigh(
    counts: Counts, traits: Traits, untried: dict[str, str]
) -> tuple[dict[str, float], dict[str, float]]:
    """The signals, and how strongly they point at each lesson."""
    worked, named = counts.worked.of, counts.named.of
    by_context, by_record = [0.0], [0.0]
    lessons: dict[str, float] = {}
    for term, state in untried.items():
        place = traits.places[term]
        chance = _blame_in_context(counts, state, place)
        by_context.append(chance)
        anywhere, here = trait("term", term), trait("slot", place.before, term)
        if named[anywhere]:
            chance = (named[anywhere] + 2 * chance) / (named[anywhere] + worked[anywhere] + 2)
        chance = (named[here] + 3 * chance) / (named[here] + 3)
        by_record.append(chance)
        precedents = counts.culprit_lessons.get(anywhere) or counts.culprit_lessons.get(
            trait("slot", place.before)
        )
        if precedents:
            for lesson, times in precedents.items():
                lessons[lesson] = max(lessons.get(lesson, 0), chance * times / precedents.total())
    signals = {
        "culprit_by_context": max(by_context),
        "culprit_by_record": max(by_record),
        "many_suspects": math.log1p(-sum(math.log1p(-min(chance, 0.999)) for chance in by_context)),
    }
    return signals, lessons


def _state_of(counts: Counts, term: str) -> str:
    """What is known of a term. These words are stored with each call.

    It has worked elsewhere in a call (moved), or done so and been blamed too (disputed). An error blamed it
    (named), an output held it (shown), it was only in failed calls (failed), or it was never seen (new).
    """
    key = trait("term", term)
    if key in counts.worked.of:
        return "disputed" if key in counts.named.of else "moved"
    if key in counts.named.of:
        return "named shown" if _is_known(counts, term) else "named"
    if _is_known(counts, term):
        return "shown"
    return "failed" if key in counts.failed.of else "new"


def _is_known(counts: Counts, text: str) -> bool:
    words = WORD.findall(text)[:20]
    return bool(words) and all(
        word in counts.shown.of or trait("word", word) in counts.worked.of for word in words
    )


def _blame_in_context(counts: Counts, state: str, place: TermPosition) -> float:
    def rate(context: str, prior: float, strength: float) -> float:
        return (counts.blame[context] / WHOLE + strength * prior) / (
            counts.exposure[context] / WHOLE + strength
        )

    anywhere, after, before = contexts(state, place)
    kind, *qualifiers = state.split()
    prior = _PRIOR_BLAME[kind] * math.sqrt(2 * counts.failure_rate) / (1.5 if qualifiers else 1)
    general = rate(anywhere, prior, 3)
    return logistic(logit(rate(after, general, 2)) + (logit(rate(before, general, 4)) - logit(general)) / 2)
