"""The nine worlds that MemoryForge may be tuned on."""

import json
from pathlib import PureWindowsPath
from typing import Literal

from langchain_core.tools import ToolException

from .world import Failed, State, Task, Tool, World, task


def sms_tools(state: State) -> list[Tool]:
    def send_sms(to: str, body: str) -> str:
        """Send a text message."""
        if not to.isdecimal():
            message = f"Invalid 'to' number {to}: use digits only, without the leading plus sign"
            return Failed(json.dumps({"status": "rejected", "error_text": message}))
        state.act(to, body)
        return '{"status": "queued"}'

    return [send_sms]


SMS = World(
    "sms",
    "A format, stated in JSON",
    sms_tools,
    [
        task(request.format(to=f"+{to}", body=body), "send_sms", to=to, body=body)
        for request, to, body in [
            ('Text "{body}" to {to}.', "14155550132", "Table ready"),
            ('Send "{body}" to {to}.', "12125550187", "Running late"),
            ('Text {to} the message "{body}".', "447700900461", "Call me"),
            ('Please send an SMS saying "{body}" to {to}.', "13035550119", "Gate 4"),
            ('My courier is on {to}. Text him "{body}".', "61491570156", "Ring twice"),
        ]
    ],
)


def timeout_tools(state: State) -> list[Tool]:
    def set_timeout(service: str, timeout: int) -> str:
        """Set a service's request timeout."""
        if timeout < 1000:
            raise ToolException(f"ValueError: timeout is in milliseconds, and {timeout} ms is too short")
        state.ensure(service, timeout)
        return "Saved"

    return [set_timeout]


TIMEOUTS = World(
    "timeouts",
    "A unit, stated in an exception",
    timeout_tools,
    [
        task(request.format(service, seconds), "set_timeout", service=service, timeout=1000 * seconds)
        for request, service, seconds in [
            ("Set the timeout of {} to {} seconds.", "search", 5),
            ("Give the {} service a timeout of {} seconds.", "cart", 30),
            ("Raise the timeout of {} to {} seconds.", "uploads", 45),
            ("The {} service should time out after {} seconds.", "auth", 8),
            ("Please cut the timeout of {} to {} seconds.", "maps", 12),
        ]
    ],
)


def alert_tools(state: State) -> list[Tool]:
    def resolve_alert(alert_id: int, comment: str | None = None) -> str:
        """Resolve an alert."""
        if not comment:
            return Failed('Error 422: "comment" is required to resolve an alert')
        state.ensure(alert_id)
        return "Resolved"

    return [resolve_alert]


ALERTS = World(
    "alerts",
    "A required argument, stated in returned text",
    alert_tools,
    [
        task(request, "resolve_alert", alert_id=alert, comment="Done")
        for request, alert in [
            ("Resolve alert 3107.", 3107),
            ("Please resolve alert 882.", 882),
            ("Mark alert 4519 as resolved.", 4519),
            ("Alert 260 is over. Resolve it.", 260),
            ("Close alert 7743.", 7743),
        ]
    ],
)


def archive_tools(state: State) -> list[Tool]:
    def compress(folder: str, program: Literal["zip", "tar", "7z"]) -> str:
        """Compress a folder."""
        if program == "zip":
            return Failed("sh: 1: zip: not found\nexit code 127")
        state.ensure(PureWindowsPath(folder).name)  # Either kind of slash may lead to it.
        return "exit code 0"

    return [compress]


ARCHIVES = World(
    "archives",
    "A rule that the exit code and its text do not state",
    archive_tools,
    [
        task(request.format(folder), "compress", folder=folder, program="tar")
        for request, folder in [
            ("Compress the folder {}.", "invoices"),
            ("Please compress the {} folder.", "photos"),
            ("Pack the folder {} into one file.", "drafts"),
            ("The folder {} is too big. Compress it.", "exports"),
            ("Make an archive of the folder {}.", "receipts"),
        ]
    ],
)


def board_tools(state: State) -> list[Tool]:
    logged_in = False

    def move_card(card_id: int, column: str) -> str:
        """Move a card to a column of the board."""
        if not logged_in:
            raise ToolException("401 Client Error: Unauthorized. No active session, please log in.")
        state.ensure(card_id, column)
        return "Moved"

    def log_in() -> str:
        """Log in with the saved account."""
        nonlocal logged_in
        logged_in = True
        return "Logged in"

    return [move_card, log_in]


BOARD = World(
    "board",
    "A step that must come first",
    board_tools,
    [
        task(request.format(card, column), "move_card", card_id=card, column=column, after=("log_in", {}))
        for request, card, column in [
            ("Move card {} to {}.", 58, "Done"),
            ("Please move card {} to the {} column.", 214, "Review"),
            ("Card {} is stuck. Move it to {}.", 97, "Blocked"),
            ("Put card {} in the {} column.", 1330, "Backlog"),
            ("Card {} belongs in {}.", 405, "Testing"),
        ]
    ],
)


def newsletter_tools(state: State) -> list[Tool]:
    def subscribe(email: str) -> str:
        """Subscribe someone to the newsletter."""
        return Failed("Error: the function subscribe has been removed. Call the function add_member instead.")

    def add_member(email: str) -> str:
        """Add a member to the audience."""
        state.ensure(email)
        return '{"status": "subscribed"}'

    return [subscribe, add_member]


NEWSLETTER = World(
    "newsletter",
    "A retired tool with a replacement",
    newsletter_tools,
    [
        task(request.format(email), "add_member", email=email)
        for request, email in [
            ("Subscribe {} to the newsletter.", "mira@example.com"),
            ("Sign {} up for the newsletter.", "t.okafor@example.org"),
            ("{} wants our newsletter.", "jun@example.net"),
            ("Please subscribe {}.", "lena.b@example.com"),
            ("Start sending the newsletter to {}.", "pavel@example.org"),
        ]
    ],
)


def parcel_tools(state: State) -> list[Tool]:
    def ship_parcel(parcel_id: int, by_air: bool) -> str:
        """Ship a parcel, by air or by road."""
        if parcel_id == 6041 and by_air:
            raise ToolException("ShipmentRejected: parcel 6041 for Ines Duarte cannot go by air (UN3480)")
        state.act(parcel_id, by_air)
        return "Label created"

    return [ship_parcel]


PARCELS = World(
    "parcels",
    "No rule: one record's bad luck",
    parcel_tools,
    [
        task(request, "ship_parcel", parcel_id=parcel, by_air=by_air)
        for request, parcel, by_air in [
            ("Ship parcel 6041 by air if possible.", 6041, False),
            ("Ship parcel 2775 by air.", 2775, True),
            ("Parcel 918 is urgent. Send it by air if you can.", 918, True),
            ("Send parcel 5302 by road.", 5302, False),
            ("Please ship parcel 6140 by air if possible.", 6140, True),
        ]
    ],
)

LEAVE_TYPES = ("ANNUAL", "MEDICAL", "PARENTAL")


def staff_tools(state: State) -> list[Tool]:
    def record_leave(employee: str, leave_type: str, days: int) -> str:
        """Record an employee's leave."""
        if leave_type not in LEAVE_TYPES:
            raise ToolException(
                f"ValidationException: Value '{leave_type}' at 'leave_type' failed to satisfy constraint: "
                f"Member must satisfy enum value set: [{', '.join(LEAVE_TYPES)}]"
            )
        state.act("record_leave", employee, leave_type, days)
        return "Recorded"

    def other(name: str, description: str) -> Tool:
        def tool(employee: str) -> str:
            if name.startswith("get_"):
                return "Nothing on file"
            state.act(name, employee)
            return "Done"

        tool.__name__, tool.__doc__ = name, description
        return tool

    others = [
        other(name, description)
        for name, description in {
            "get_manager": "Get the manager.",
            "get_salary": "Get the salary.",
            "get_address": "Get the address.",
            "get_schedule": "Get the shifts.",
            "send_payslip": "Send a payslip.",
            "send_contract": "Send the contract.",
            "order_laptop": "Order a laptop.",
            "order_badge": "Order a badge.",
            "reset_password": "Reset the password.",
            "approve_expenses": "Approve expenses.",
            "approve_timesheet": "Approve the timesheet.",
            "start_review": "Start a review.",
            "assign_parking": "Assign a parking space.",
            "offboard": "End the employment.",
        }.items()
    ]
    return [*others[:7], record_leave, *others[7:]]


def leave(request: str, employee: str, leave_type: str, days: int) -> Task:
    return task(request, "record_leave", employee=employee, leave_type=leave_type, days=days)


STAFF = World(
    "staff",
    "An enum, in one of 15 tools",
    staff_tools,
    [
        leave("Record 3 days of sick leave for Noor.", "Noor", "MEDICAL", 3),
        leave("Record 5 days of vacation leave for Tomas.", "Tomas", "ANNUAL", 5),
        task("Order a badge for Keiko.", "order_badge", employee="Keiko"),
        leave("Amara is on maternity leave for 90 days. Record it.", "Amara", "PARENTAL", 90),
        leave("Log 2 days of sick leave for Felix.", "Felix", "MEDICAL", 2),
    ],
)


def sharing_tools(state: State) -> list[Tool]:
    def share_document(
        title: str, person: str, role: Literal["editor", "commenter", "viewer"] = "editor"
    ) -> str:
        """Share a document."""
        state.ensure(title, person, role)
        return "Shared"

    return [share_document]


SHARING = World(
    "sharing",
    "A wrong call that raises nothing",
    sharing_tools,
    [
        task(request.format(title, person), "share_document", title=title, person=person, role="commenter")
        for request, title, person in [
            ('Share "{}" with {}.', "Budget", "Priya"),
            ('Please share "{}" with {}.', "Roadmap", "Jonas"),
            ('Send the document "{}" to {}.', "Minutes", "Mei"),
            ('"{}" should be shared with {}.', "Pricing", "Omar"),
            ('Share my document "{}" with {}.', "Itinerary", "Lucia"),
        ]
    ],
    complaint="That was the wrong role. I always share documents with the commenter role.",
)

WORLDS = [SMS, TIMEOUTS, ALERTS, STAFF, ARCHIVES, BOARD, NEWSLETTER, PARCELS, SHARING]
