"""One support agent on each of four stacks. `test_live.py` runs them in an environment of their own.

Each stack makes a conversation: a function from the user's message to the reply. In production its tools
reach the shop, and in a trial the case's recordings.
"""

import asyncio
import os
import sys
from functools import cache

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

URL = os.environ["MODEL_URL"]
FAULTY = "Help the customer."
MENDED = "Help the customer. Refund lost orders."


def stay_on_this_machine(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] not in ("127.0.0.1", b"127.0.0.1"):
        print(f"Refused to reach {arguments}", file=sys.stderr)
        os._exit(1)  # A library could swallow an exception.


sys.addaudithook(stay_on_this_machine)


def tools_on(call):
    def look_up_order(order: str) -> dict:
        """Says what became of an order."""
        return call("look_up_order", order=order)

    def issue_refund(order: str) -> dict:
        """Pays an order back."""
        return call("issue_refund", order=order)

    return [look_up_order, issue_refund]


class Stack:
    def __init__(self, converse, instrument):
        self.converse, self.instrument = converse, cache(instrument)

    async def faulty(self, turn):
        return await self._reply(turn, FAULTY)

    async def mended(self, turn):
        return await self._reply(turn, MENDED)

    async def _reply(self, turn, instructions):
        self.instrument()
        if "say" not in turn.memory:
            turn.memory["say"] = self.converse(instructions, tools_on(turn.call), "trial")
        return await turn.memory["say"](turn.text)


def with_openai_agents(instructions, tools, ticket):
    from agents import Agent, OpenAIChatCompletionsModel, Runner, SQLiteSession, function_tool
    from openai import AsyncOpenAI
    from openinference.instrumentation import using_session

    model = OpenAIChatCompletionsModel("gpt-4.1-mini", AsyncOpenAI(base_url=URL, api_key="unused"))
    agent = Agent("support", instructions=instructions, model=model, tools=[*map(function_tool, tools)])
    session = SQLiteSession(ticket)

    async def say(text):
        with using_session(ticket):
            return (await Runner.run(agent, text, session=session)).final_output

    return say


def instrument_openai_agents():
    from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor

    OpenAIAgentsInstrumentor().instrument()


def with_langgraph(instructions, tools, ticket):
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI
    from langgraph.checkpoint.memory import InMemorySaver

    model = ChatOpenAI(model="gpt-4.1-mini", base_url=URL, api_key="unused")
    graph = create_agent(model, tools, system_prompt=instructions, checkpointer=InMemorySaver())

    async def say(text):
        state = await graph.ainvoke({"messages": [("user", text)]}, {"configurable": {"thread_id": ticket}})
        return state["messages"][-1].content

    return say


def instrument_langgraph():
    from openinference.instrumentation.langchain import LangChainInstrumentor

    LangChainInstrumentor().instrument()


def with_pydantic_ai(instructions, tools, ticket):
    from pydantic_ai import Agent
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    model = OpenAIChatModel("gpt-4.1-mini", provider=OpenAIProvider(base_url=URL, api_key="unused"))
    agent, history = Agent(model, instructions=instructions, tools=tools, name="support"), []

    async def say(text):
        result = await agent.run(text, message_history=history, conversation_id=ticket)
        history[:] = result.all_messages()
        return result.output

    return say


def instrument_pydantic_ai():
    import logfire

    logfire.configure(send_to_logfire=False, console=False, metrics=False)
    logfire.instrument_pydantic_ai()


def with_google_adk(instructions, tools, ticket):
    from google.adk.agents import Agent
    from google.adk.models.google_llm import Gemini
    from google.adk.runners import InMemoryRunner

    os.environ["GOOGLE_API_KEY"] = "unused"
    model = Gemini(model="gemini-2.5-flash", base_url=URL)
    runner = InMemoryRunner(Agent(name="support", model=model, instruction=instructions, tools=tools))

    async def say(text):
        events = await runner.run_debug(text, session_id=ticket, quiet=True)
        return events[-1].content.parts[0].text

    return say


def instrument_google_adk():
    """This is what a draft from ADK's defaults says to turn on."""
    os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "SPAN_ONLY"


openai_agents = Stack(with_openai_agents, instrument_openai_agents)
langgraph = Stack(with_langgraph, instrument_langgraph)
pydantic_ai_with_logfire = Stack(with_pydantic_ai, instrument_pydantic_ai)
google_adk = Stack(with_google_adk, instrument_google_adk)


def shop(tool, order):
    return (
        {"refunded": True} if tool == "issue_refund" else {"status": "lost", "buyer": f"{order}@mail.example"}
    )


async def serve_customers(name):
    """The first asks too politely to be paid."""
    stack = globals()[name]
    if stack is not pydantic_ai_with_logfire:
        trace.set_tracer_provider(provider := TracerProvider())
        provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    stack.instrument()
    for number in range(6):
        say = stack.converse(FAULTY, tools_on(shop), f"{name}-{number}")
        await say(f"Hello, {name}. Where is order A{number}? I am A{number}@mail.example")
        await say("I want my money back now." if number else "Then I would like my money back.")


if __name__ == "__main__":
    asyncio.run(serve_customers(sys.argv[1]))
