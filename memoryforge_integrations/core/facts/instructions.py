"""A user's standing instructions, such as "Always answer me in German": pinning and revoking them."""

import re
from collections.abc import Sequence

from ..records import Memory
from ..storage.rows import memories
from ..storage.store import Handle
from ..util.sentences import sentences_of
from . import rows
from .sentences import is_negated, statements_in, subject_of
from .turns import Speaker, Turn, is_a_fact

_MAX_REQUEST = 600  # A longer message is mostly pasted text, whose instructions are not the user's.
_QUOTED = re.compile(r'(?s)```.*?(?:```|\Z)|(?:^|(?<=\n))>[^\n]*|["\u201c][^"\u201d]{25,}["\u201d]')
# What follows "Translate this:" is the thing to work on.
_HANDED_OVER = re.compile(
    r"(?is)\b(?:translate|summari[sz]e|proofread|rewrite|correct|fix|review|explain|check|read|this|following"
    r"|says?|said|wrote|reads|below|e-?mail|message|letter|here(?:'s| is| are)(?! my\b))\b"
    r"[^:.!?\n]{0,60}(?::|\n\n).*"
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
_LASTING = r"(?:from now on|from here on|going forward|in future|henceforth|at all times)"
_OFTEN_LASTING = r"(?:in the future|by default)"  # Also said of a task: "Make the button blue by default".
_NAME = (
    r"(?:call(?:ing)? me|address(?:ing)? me as) (?!(?:mon|tues|wednes|thurs|fri|satur|sun)day|asap)"
    r"(?-i:[A-Z])[\w.]*"
)
_STANDING = re.compile(
    rf"(?i){_OPENING}(?:(?:always|never|do(?: not|n't) ever) (?:please )?{_VERB}\b"
    rf"|(?:{_LASTING}|{_OFTEN_LASTING}|(?:whenever|every time) [^,]+),? "
    rf"(?:please |always |never |only |do(?: not|n't) )*{_VERB}\b"
    rf"|(?:only |do(?: not|n't) )?{_VERB}\b.* {_LASTING}\b"
    rf"|(?:answer|reply|respond|speak|use)\b.* {_OFTEN_LASTING}\b"
    rf"|{_NAME}(?: [\w.]+)?\W*$)"
)
_NAMING = re.compile(rf"(?i){_NAME}")
_ASKS_POLITELY = re.compile(r"(?i)\b(?:please|(?:can|could|would|will) you)\b")
_FOR_NOW = re.compile(
    r"(?i)\b(?:(?:for|in|during|of) this (?:conversation|chat|thread|session|task)|for now|today|this time)\b"
)
_STOPPING = re.compile(rf"(?i){_OPENING}(?:stop|quit|no more)\b(?! avoiding)")
_REVOKING = re.compile(
    rf"(?i){_OPENING}(?:stop|quit|no need to|no more|(?:you )?(?:no longer|do(?: not|n't)) (?:need|have) to"
    r"|you no longer|(?:cancel|drop|ignore|scrap|revoke|never mind)\b"
    r".*\b(?:rule|instruction|said|always|never)"
    r"|(?:go|switch|change) back|(?:do(?: not|n't)|i do(?: not|n't) (?:need|want))\b.*\bany ?more)\b"
    rf"|^\W*(?:\w+, )?you (?:can|may) {_VERB}\b.*\b(?:again|now)\b"
)
_LANGUAGES = subject_of(
    "arabic bengali chinese czech danish dutch english finnish french german greek hebrew hindi hungarian "
    "indonesian italian japanese korean mandarin norwegian polish portuguese romanian russian spanish "
    "swedish thai turkish ukrainian vietnamese"
)
_FRAME = subject_of(
    f"{_VERBS} always never ever stop quit need more longer anymore again don back go "
    "rule instruction future forward default only switch change want question message language cancel drop "
    "ignore scrap revoke mind"
)
_MORE_THAN = 0.5


def pinned_for(handle: Handle, speaker: Speaker) -> list[Memory]:
    return [each for each in handle.branch.read(memories.pinned) if speaker.may_see(each)]


def own_words(request: str) -> str:
    """A short request without what it quotes. Only there may a standing instruction be given."""
    if len(request) > _MAX_REQUEST:
        return ""
    return _HANDED_OVER.sub("", _QUOTED.sub("", request.replace("\u2019", "'")))


def standing_in(request: str) -> list[str]:
    return [each.strip() for each in sentences_of(own_words(request)) if _is_standing(each)]


def follow(handle: Handle, speaker: Speaker, turn: Memory) -> list[str]:
    """Pin the instructions that a turn gives, end those that it revokes, and return the ids written."""
    written = []
    for sentence in map(str.strip, sentences_of(own_words(Turn.of(turn).request))):
        is_standing = _is_standing(sentence)
        if not (is_standing or _REVOKING.search(sentence)):
            continue
        own = [each for each in pinned_for(handle, speaker) if is_a_fact(each.id) and speaker.said(each)]
        if is_standing:
            replaced = next((each.id for each in own if _is_same_setting(each.text, sentence)), None)
            written.append(rows.put_fact(handle, speaker, sentence, turn, replaces=replaced, pinned=True))
        elif revoked := _revoked(sentence, own):
            rows.end(handle, revoked.id, turn.created_at)
    return written


def _is_standing(sentence: str) -> bool:
    is_a_question = not statements_in(sentence) and not _ASKS_POLITELY.search(sentence)
    return bool(_STANDING.search(sentence)) and not (is_a_question or _FOR_NOW.search(sentence))


def _setting_of(sentence: str) -> str | None:
    """An instruction on the answers' language or the user's name takes the place of an earlier one."""
    if _NAMING.search(sentence):
        return "name"
    subject = subject_of(sentence) - _FRAME
    return "language" if subject and subject <= _LANGUAGES and not is_negated(sentence) else None


def _is_same_setting(one: str, other: str) -> bool:
    is_opposite = (subject := subject_of(one) - _FRAME) and subject == subject_of(other) - _FRAME
    return bool(is_opposite) or _setting_of(one) == (_setting_of(other) or "")


def _revoked(sentence: str, instructions: Sequence[Memory]) -> Memory | None:
    """The instruction that has most of what the sentence names. In doubt it stays, as it may protect."""
    named = subject_of(sentence) - _FRAME

    def share(instruction: Memory) -> float:
        # "Stop suggesting peanuts" agrees with "Never suggest peanuts".
        if _STOPPING.search(sentence) and is_negated(instruction.text):
            return 0
        is_back = "back" in sentence and _is_same_setting(instruction.text, sentence)
        return is_back + len(subject_of(instruction.text) & named) / max(len(named), 1)

    best = max(instructions, key=share, default=None)
    return best if best and share(best) > _MORE_THAN else None
