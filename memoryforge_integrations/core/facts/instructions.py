"""A user's standing instructions, such as "Always answer me in German": pinning and revoking them."""

import re
from collections.abc import Sequence

from ..records import Memory
from ..storage.rows import memories
from ..storage.store import Handle
from ..util.sentences import sentences_of
from . import rows
from .sentences import subject_of
from .turns import Speaker, Turn, is_a_fact

_MAX_REQUEST = 600  # A longer message is mostly pasted text, whose instructions are not the user's.
_QUOTED = re.compile(r'(?s)```.*?(?:```|\Z)|(?:^|(?<=\n))>[^\n]*|["\u201c][^"\u201d]{25,}["\u201d]')
# What follows "Translate this:" is the thing to work on.
_HANDED_OVER = re.compile(
    r"(?is)\b(?:translate|summari[sz]e|proofread|rewrite|correct|fix|review|explain|check|read|this|following"
    r"|says?|said|wrote|reads)\b[^:.!?\n]{0,60}(?::|\n\n).*"
)
_VERBS = """add address answer ask assume avoid be begin book call check choose cite confirm convert correct
end explain express finish format give greet include keep link list make mention offer order pick prefer
provide put quote recommend refer remind reply respond round say schedule send show sign speak spell start
suggest summarise summarize talk tell translate treat use warn write"""
_VERB = f"(?:{'|'.join(_VERBS.split())})"
_OPENING = (
    r"^\W*(?:(?:please|also|and|oh|ok|okay|hi|hey|thanks|actually|remember(?: to)?|make sure(?: to| you)"
    r"|(?:can|could|would|will) you|you (?:should|must|can|may)"
    r"|i(?: want|'d like| would like| need) you to)[,:]? )*"
)
_LASTING = r"(?:from now on|from here on|going forward|in (?:the )?future|henceforth|at all times|by default)"
_STANDING = re.compile(
    rf"(?i){_OPENING}(?:(?:always|never|do(?: not|n't) ever) (?:please )?{_VERB}\b"
    rf"|(?:{_LASTING}|(?:whenever|every time) [^,]+),? "
    rf"(?:please |always |never |only |do(?: not|n't) )*{_VERB}\b"
    rf"|(?:only |do(?: not|n't) )?{_VERB}\b.* {_LASTING}\b"
    r"|(?:call me|address me as) (?-i:[A-Z])[\w.]*(?: [\w.]+)?\W*$)"
)
_REVOKING = re.compile(
    rf"(?i){_OPENING}(?:stop|quit|no need to|no more|(?:you )?(?:no longer|do(?: not|n't)) (?:need|have) to"
    r"|you no longer|(?:cancel|drop|ignore|scrap|revoke|never mind)\b"
    r".*\b(?:rule|instruction|said|always|never)"
    r"|(?:go|switch|change) back)\b|\b(?:do(?: not|n't)|no need)\b.*\bany ?more\b"
    rf"|^\W*(?:\w+, )?you (?:can|may) {_VERB}\b.*\b(?:again|now)\b"
)
# An instruction about one of these takes the place of an earlier one about the same.
_LANGUAGES = """arabic bengali chinese czech danish dutch english finnish french german greek hebrew hindi
hungarian indonesian italian japanese korean mandarin norwegian polish portuguese romanian russian spanish
swedish thai turkish ukrainian vietnamese"""
_SETTINGS = (
    re.compile(
        rf"(?i)\b(?:answer|repl|respon|speak|talk|writ|back|use).*\b(?:{'|'.join(_LANGUAGES.split())})\b"
    ),
    re.compile(r"(?i)\b(?:call(?:ing)? me|address(?:ing)? me as)\b"),
)
_FRAME = subject_of(
    f"{_VERBS} always never ever stop quit need more longer anymore again don back go "
    "rule instruction future forward"
)


def pinned_for(handle: Handle, speaker: Speaker) -> list[Memory]:
    return [each for each in handle.branch.read(memories.pinned) if speaker.may_see(each)]


def own_words(request: str) -> str:
    """A short request without what it quotes. Only there may a standing instruction be given."""
    if len(request) > _MAX_REQUEST:
        return ""
    return _HANDED_OVER.sub("", _QUOTED.sub("", request.replace("\u2019", "'")))


def standing_in(request: str) -> list[str]:
    return [each.strip() for each in sentences_of(own_words(request)) if _STANDING.search(each)]


def follow(handle: Handle, speaker: Speaker, turn: Memory) -> list[str]:
    """Pin the instructions that a turn gives, end those that it revokes, and return the ids written."""
    written = []
    for sentence in map(str.strip, sentences_of(own_words(Turn.of(turn).request))):
        is_standing = bool(_STANDING.search(sentence))
        if not (is_standing or _REVOKING.search(sentence)):
            continue
        own = [each for each in pinned_for(handle, speaker) if is_a_fact(each.id) and speaker.said(each)]
        if is_standing:
            replaced = next((each.id for each in own if _is_same_setting(each.text, sentence)), None)
            written.append(rows.put_fact(handle, speaker, sentence, turn, replaces=replaced, pinned=True))
        elif revoked := _revoked(sentence, own):
            rows.end(handle, revoked.id, turn.created_at)
    return written


def _is_same_setting(one: str, other: str) -> bool:
    is_opposite = (subject := subject_of(one) - _FRAME) and subject == subject_of(other) - _FRAME
    return bool(is_opposite) or any(each.search(one) and each.search(other) for each in _SETTINGS)


def _revoked(sentence: str, instructions: Sequence[Memory]) -> Memory | None:
    """The instruction of which the sentence names at least half."""
    named = subject_of(sentence) - _FRAME

    def share(instruction: Memory) -> float:
        subject = subject_of(instruction.text) - _FRAME
        is_setting = _is_same_setting(instruction.text, sentence)
        return is_setting + len(subject & named) / max(min(len(subject), len(named)), 1)

    best = max(instructions, key=share, default=None)
    return best if best and 2 * share(best) >= 1 else None
