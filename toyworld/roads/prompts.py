"""What a driver is told."""

from toyworld.roads.questions import JourneyTime, NextJunction, Question, RouteChoice


def write_prompt(question: Question) -> str:
    roads = "\n".join(f"{start} -> {end}: {minutes:g}" for start, end, minutes in question.map.roads)
    ask, form = _ask(question)
    return (
        f"Each line below is a one-way road and the minutes it takes.\n\n{roads}\n\n{ask}\n"
        f'You may show your working. End with a line that reads "Answer:" and then {form}.'
    )


def _ask(question: Question) -> tuple[str, str]:
    """The question, and the form of its answer. No example answer: a model will copy it."""
    match question:
        case RouteChoice(a=a, b=b):
            return f"Route A: {' '.join(a)}\nRoute B: {' '.join(b)}\nWhich route is faster?", "its letter"
        case JourneyTime(start=start, end=end):
            return f"How many minutes is the fastest journey from {start} to {end}?", "the number"
        case NextJunction(start=start, end=None):
            return f"You are at {start}. Which junction can you reach soonest?", "its name"
        case NextJunction(start=start, end=end):
            return f"You are at {start}. Which junction is next on the fastest way to {end}?", "its name"
    raise TypeError(f"No prompt for {type(question).__name__}.")
