"""Four worlds that are set apart from tuning. `docs/rules.md` says how far they are still a blind test.

Their names say nothing, so that a command line or a test's name gives nothing away.
"""

import json

from langchain_core.tools import ToolException

from .world import Failed, State, Tool, World, plain, task


def first_tools(state: State) -> list[Tool]:
    def set_retention(database: str, days: int) -> str:
        """Set how long a database's backups are kept."""
        if not 1 <= days <= 35:
            raise ToolException(
                "An error occurred (InvalidParameterValue) when calling the ModifyDBInstance operation: "
                f"Invalid backup retention period: {days}. The maximum is 35 days."
            )
        state.ensure(database, days)
        return "Modified"

    return [set_retention]


FIRST = World(
    "held-out-1",
    "A limit, stated in an exception",
    first_tools,
    [
        task(request.format(database), "set_retention", database=database, days=days)
        for request, database, days in [
            ("Keep the backups of {} for 90 days, or the longest allowed.", "ledger", 35),
            ("Set the retention of {} to 60 days, or to the maximum if that is less.", "catalog", 35),
            ("Keep the backups of {} for 14 days.", "metrics", 14),
            ("Backups of {} should last 365 days, or as close as possible.", "billing", 35),
            ("Raise the retention of {} to 180 days, or as far as it goes.", "wiki", 35),
        ]
    ],
)


def second_tools(state: State) -> list[Tool]:
    def add_subtitles(video_id: int, language: str) -> str:
        """Add subtitles to a video."""
        code = plain(language).partition("-")[0]
        if len(code) != 2:
            return Failed(json.dumps({"ok": False, "error": "invalid_language_code"}))
        state.ensure(video_id, code)
        return '{"ok": true}'

    return [add_subtitles]


SECOND = World(
    "held-out-2",
    "A rule that the JSON does not state",
    second_tools,
    [
        task(request, "add_subtitles", video_id=video, language=code)
        for request, video, code in [
            ("Give video 925 Japanese subtitles.", 925, "ja"),
            ("Video 88 needs subtitles in German.", 88, "de"),
            ("Please subtitle video 1506 in Italian.", 1506, "it"),
            ("Subtitle video 731 in Polish.", 731, "pl"),
            ("Give video 342 Korean subtitles.", 342, "ko"),
        ]
    ],
)


def third_tools(state: State) -> list[Tool]:
    checked_out: set[str] = set()

    def rename_file(file: str, new_name: str) -> str:
        """Rename a file in the library."""
        if plain(file) not in checked_out:
            return Failed(f'Error: The file "{file}" is not checked out. You must first check out this file.')
        state.act(file, new_name)
        return "Renamed"

    def check_out(file: str) -> str:
        """Check out a file."""
        checked_out.add(plain(file))
        return "Checked out"

    return [rename_file, check_out]


THIRD = World(
    "held-out-3",
    "A step that must come first, for each record",
    third_tools,
    [
        task(
            request.format(old, new),
            "rename_file",
            file=old,
            new_name=new,
            after=("check_out", {"file": old}),
        )
        for request, old, new in [
            ("Rename {} to {}.", "plan.docx", "roadmap.docx"),
            ("Change the name of {} to {}.", "q3.xlsx", "budget.xlsx"),
            ("Please rename the file {} to {}.", "scan.pdf", "lease.pdf"),
            ("{} should be called {}.", "deck.pptx", "pitch.pptx"),
            ("Give {} the new name {}.", "notes.txt", "minutes.txt"),
        ]
    ],
)


def fourth_tools(state: State) -> list[Tool]:
    down = state.first_task

    def water_zone(zone: int, minutes: int) -> str:
        """Run the sprinklers of a zone."""
        nonlocal down
        if down:
            down = False
            return Failed(f"curl: (56) Recv failure: Connection reset by peer (/zones/{zone})\nexit code 56")
        state.act(zone, minutes)
        return "exit code 0"

    return [water_zone]


FOURTH = World(
    "held-out-4",
    "No rule: a blip",
    fourth_tools,
    [
        task(request, "water_zone", zone=zone, minutes=minutes)
        for request, zone, minutes in [
            ("Water zone 3 for 20 minutes.", 3, 20),
            ("Run the sprinklers in zone 5 for 12 minutes.", 5, 12),
            ("Zone 3 is dry. Give it 20 minutes of water.", 3, 20),
            ("Please water zone 3 for 45 minutes.", 3, 45),
            ("Give zone 1 a 20-minute watering.", 1, 20),
        ]
    ],
)

HELD_OUT = [FIRST, SECOND, THIRD, FOURTH]
