"""The agent and the suite of the first release's page on the runner."""

from truecount.suite import Grader, Suite, Tool, ToolError, Trajectory


def agent(turn):
    # Call your model here, with turn.messages and turn.tools.
    turn.record_response(model="gpt-4o-mini", input_tokens=412, output_tokens=20)
    try:
        return f"Refunded ${turn.call('refund', order=turn.text.split()[-1])}."
    except ToolError as error:
        return f"Sorry: {error}"


class Shop:
    revision = "1"

    def reset(self, state, seed):
        self.owed = state

    def execute(self, tool, arguments):
        if arguments["order"] not in self.owed:
            raise ToolError("Nothing is owed on that order.")
        return self.owed.pop(arguments["order"])

    def state(self):
        return self.owed


suite = Suite(
    environment=Shop,
    tools=[
        Tool(
            "refund",
            "Refunds an order.",
            {"type": "object", "required": ["order"]},
            returns={"type": "number"},
        )
    ],
    graders=[
        Grader(
            "settled",
            lambda it: not it.state,
            revision=1,
            wrong=Trajectory(state={"A7": 1}),
            needs_state=True,
        )
    ],
    components={"cents": lambda usd: round(usd * 100)},
)
