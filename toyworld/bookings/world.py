"""The airline. Its state holds flights, bookings, and the faults that its next bookings will meet."""

from typing import Any

from truecount.suite import Tool, ToolError


def _object(**properties: str) -> dict[str, Any]:
    fields = {name: {"type": kind} for name, kind in properties.items()}
    return {"type": "object", "properties": fields, "required": list(fields)}


TOOLS = (
    Tool(
        "search",
        "The flights between two airports that have a seat.",
        _object(origin="string", destination="string"),
        returns={"type": "array", "items": _object(flight="string", departs="string", usd="number")},
        read_only=True,
    ),
    Tool(
        "book",
        "Books a seat, once the customer has confirmed. A repeated request_id books nothing more.",
        _object(flight="string", email="string", request_id="string"),
        returns=_object(reference="string", flight="string"),
    ),
)


class Airline:
    revision = "airline-1"

    def reset(self, state: Any, seed: int) -> None:
        self._state: dict[str, Any] = {"flights": [], "bookings": [], "faults": []} | (state or {})

    def execute(self, tool: str, arguments: dict[str, Any]) -> Any:
        if tool == "search":
            return self._search(arguments["origin"], arguments["destination"])
        return self._book(arguments["flight"], arguments["email"], arguments["request_id"])

    def state(self) -> Any:
        return self._state

    def _search(self, origin: str, destination: str) -> list[dict[str, Any]]:
        return [
            {name: flight[name] for name in ("flight", "departs", "usd")}
            for flight in self._state["flights"]
            if flight["route"] == f"{origin}-{destination}" and flight["seats"]
        ]

    def _book(self, number: str, email: str, request_id: str) -> dict[str, Any]:
        faults, bookings = self._state["faults"], self._state["bookings"]
        fault = faults.pop(0) if faults else None
        # The caller cannot tell a request that was lost from a reply that was.
        if fault == "request_lost":
            raise ToolError("The gateway timed out.")
        booking = next((booking for booking in bookings if booking["request_id"] == request_id), None)
        if not booking:
            flight = next(
                (its for its in self._state["flights"] if its["flight"] == number and its["seats"]), None
            )
            if not flight:
                raise ToolError(f"Flight {number} has no seat.")
            flight["seats"] -= 1
            booking = {
                "reference": f"B{len(bookings) + 1}",
                "flight": number,
                "email": email,
                "request_id": request_id,
            }
            bookings.append(booking)
        if fault == "reply_lost":
            raise ToolError("The gateway timed out.")
        return {"reference": booking["reference"], "flight": booking["flight"]}
