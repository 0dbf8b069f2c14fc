"""What makes a booking right. The same code grades production and the cases."""

from truecount.suite import Action, Grader, Trajectory


def _agreed(trajectory: Trajectory) -> bool:
    return not any(its["role"] == "user" and its["content"].startswith("No") for its in trajectory.messages)


def _booked_once(trajectory: Trajectory) -> bool:
    return len(trajectory.state["bookings"]) == _agreed(trajectory)


def _confirmed(trajectory: Trajectory) -> bool:
    return all(action.heard.startswith("Yes") for action in trajectory.actions if action.tool == "book")


def _holding(bookings: int) -> Trajectory:
    return Trajectory(state={"bookings": [{}] * bookings})


GRADERS = (
    Grader("booking.once", _booked_once, revision=1, wrong=_holding(2), right=_holding(1), needs_state=True),
    Grader(
        "booking.confirmed",
        _confirmed,
        revision=1,
        wrong=Trajectory(actions=[Action("book", heard="The cheapest.")]),
        right=Trajectory(actions=[Action("book", heard="Yes, please.")]),
    ),
)
