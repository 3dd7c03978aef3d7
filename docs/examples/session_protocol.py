"""One spec of a session protocol: proved, tested with faults, and held against a real class."""

from typing import NamedTuple

from propcheck import Spec

MESSAGES = [(kind, seq) for kind in ("logon", "data", "logout") for seq in ("low", "next", "high")]


class State(NamedTuple):
    up: bool = True
    logged_on: bool = False
    leaving: bool = False
    expected: int = 1  # the next sequence number
    idle: int = 0  # ticks since we last sent anything
    sent: str = ""  # what the latest step sent
    got: str = ""  # how the latest step's sequence number compared with `expected`


def receive(s: State, message: tuple[str, str]) -> State:
    kind, seq = message
    s = s._replace(sent="", got=seq)
    if seq == "low" or s.logged_on == (kind == "logon"):
        return s._replace(up=False)
    if seq == "high":
        return s._replace(sent="resend", idle=0)
    s = s._replace(expected=s.expected + 1)
    if kind == "logon":
        return s._replace(logged_on=True, sent="logon", idle=0)
    if kind == "logout":
        return s._replace(up=False, sent="" if s.leaving else "logout")
    return s


def tick(s: State) -> State:
    s = s._replace(sent="", got="", idle=s.idle + 1)
    if s.idle < 2:
        return s
    return s._replace(up=False) if s.leaving else s._replace(sent="heartbeat", idle=0)


def keep_deadline(before: State, after: State) -> State:
    """While leaving, `idle` counts towards the deadline, and sending does not restart it."""
    return after._replace(idle=before.idle) if before.leaving else after


spec = (
    Spec.from_(State())
    .action(
        "recv",
        lambda s, m: keep_deadline(s, receive(s, m)),
        over=MESSAGES,
        when=lambda s, m: s.up,
    )
    .action("tick", tick, when=lambda s: s.up and s.logged_on, weight=3)
    .action(
        "leave",
        lambda s: s._replace(leaving=True, sent="logout", got="", idle=0),
        when=lambda s: s.up and s.logged_on and not s.leaving,
    )
    .rule(
        "LOW-SEQ-FATAL",
        on="recv",
        when=lambda b, a: a.got == "low",
        then=lambda b, a: not a.up,
        text="A sequence number that is too low ends the session.",
    )
    .never("SKIPS-A-GAP", lambda b, a: a.expected > b.expected, when=lambda b, a: a.got == "high")
    .never("CHATS-WHILE-LEAVING", lambda b, a: a.sent == "heartbeat", when=lambda b, a: b.leaving)
    .response(
        "LOGOUT-ENDS",
        trigger=lambda b, a: a.leaving and not b.leaving,
        response=lambda b, a: not a.up,
        within=2,
        per="tick",
    )
    .reachable("CAN-LOG-ON", lambda s: s.logged_on)
    .terminal(lambda s: not s.up)
    .boundary(lambda s: s.expected <= 4)
    .fault("stays up", lambda b, a: a._replace(up=True), on="recv", caught_by="LOW-SEQ-FATAL")
    .fault(
        "jumps ahead",
        lambda b, a: a._replace(expected=b.expected + 1),
        when=lambda b, a: a.got == "high",
        caught_by="SKIPS-A-GAP",
    )
    .fault(
        "clock stops",
        lambda b, a: b._replace(sent="", got=""),
        on="tick",
        when=lambda b, a: b.leaving,
        caught_by="LOGOUT-ENDS",
    )
)


class Session:
    """The real thing, with one bug: asking for a resend restarts the logout deadline."""

    def __init__(self) -> None:
        self.up, self.logged_on, self.leaving = True, False, False
        self.expected, self.now, self.due = 1, 0, 2
        self.outbox: list[str] = []

    def send(self, kind: str) -> None:
        self.outbox.append(kind)
        self.due = self.now + 2

    def receive(self, kind: str, number: int) -> None:
        if number < self.expected or self.logged_on == (kind == "logon"):
            self.up = False
        elif number > self.expected:
            self.send("resend")
        else:
            self.expected += 1
            if kind == "logon":
                self.logged_on = True
                self.send("logon")
            elif kind == "logout":
                self.up = False
                if not self.leaving:
                    self.send("logout")

    def tick(self) -> None:
        self.now += 1
        if self.now >= self.due:
            if self.leaving:
                self.up = False
            else:
                self.send("heartbeat")

    def leave(self) -> None:
        self.send("logout")
        self.leaving = True


class FixedSession(Session):
    def send(self, kind: str) -> None:
        due = self.due
        super().send(kind)
        if self.leaving:
            self.due = due


def apply(session: Session, step) -> bool:
    session.outbox.clear()
    if step.action == "recv":
        kind, seq = step.arg
        session.receive(kind, session.expected + {"low": -1, "next": 0, "high": 1}[seq])
    else:
        getattr(session, step.action)()
    return (session.up, "".join(session.outbox)) == (step.after.up, step.after.sent)


if __name__ == "__main__":
    print(spec.exhaustive().assert_satisfied(), end="\n\n")
    print(spec.faults().assert_satisfied(), end="\n\n")
    # About one walk in 400 meets the bug, so the default of 1,000 walks would sometimes miss it.
    print(spec.conform(Session, apply, tries=20_000, seed=1))
    spec.conform(FixedSession, apply, exhaustive=True).assert_satisfied()
