"""What to do with one call."""

from dataclasses import dataclass, field
from typing import Any

from ..core.display.tables import Cells, Row
from ..core.experience.model.results import Lesson
from ..core.experience.rules import wording


@dataclass(frozen=True, slots=True)
class Decision(Row):
    """Run the call, or else answer it with `message`.

    Attributes:
        hold: Do not run it. When one call of a reply is held, so are the others.
        message: What to tell the model in the tool's place.
        lessons: Why it is held, the likeliest first. Empty for a call that is held with another.
        question: In "ask" mode, what to ask a person. If they agree, run the call after all.
        last_words: In "block" mode, set when the model will not stop asking. End the run with this text.
    """

    hold: bool = False
    message: str = ""
    lessons: list[Lesson] = field(default_factory=list)
    question: str = ""
    last_words: str = ""

    def refused(self, comment: str = "") -> str:
        """What to tell the model when the person who was asked says no."""
        return wording.refused(self.message, comment)

    def to_json(self) -> dict[str, Any]:
        """For a checkpoint: the arguments that make it again, less the lessons, which quote other runs."""
        return {
            "hold": self.hold,
            "message": self.message,
            "question": self.question,
            "last_words": self.last_words,
        }

    def _cells(self) -> Cells:
        return {"Decision": "hold" if self.hold else "run", "Message": self.message}


# A notice must not go out for a deploy that was held, so the other calls of its reply wait too.
HELD_WITH_OTHERS = Decision(True, wording.HELD_WITH_OTHERS)
