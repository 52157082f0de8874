"""A scripted LLM on loopback, which speaks Chat Completions and Anthropic's Messages."""

import json
from dataclasses import dataclass, field

import pytest

from replygate.core.writing.llm.exam import exam_tasks
from tests.support.loopback import LoopbackHandler, LoopbackServer


@dataclass
class Call:
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        content = self.body["messages"][-1]["content"]
        return content if isinstance(content, str) else content[0]["text"]

    @property
    def material(self):
        return json.loads(self.text)

    @property
    def kind(self):
        """exam, read, check or judge; or chat, for a call that is none of the pipeline's."""
        if self.text in EXAM:
            return "exam"
        if self.body.get("tools") or not self.text.startswith("{"):
            return "chat"
        return "judge" if "rule" in self.material else "check" if "reply" in self.material else "read"


@dataclass
class Raw:
    """A response as it is, in place of an answer."""

    status: int = 200
    body: object = ""
    headers: dict = field(default_factory=dict)


def answered(source, text="", quotes=()):
    return {"words": "the question", "status": "answered", "source": source, "text": text, "quotes": list(quotes)}


def unanswered(text, status="open"):
    return {"words": "the question", "status": status, "text": text}


def reading(*requests, **fields):
    return {"language": "en", "intents": ["faq"], "requests": list(requests)} | fields


def completion(content, finish_reason="stop", **message):
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content} | message,
    }
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    return {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice], "usage": usage}


def _anthropic_message(text):
    usage = {"input_tokens": 100, "output_tokens": 20}
    fields = {"content": [{"type": "text", "text": text}], "stop_reason": "end_turn", "usage": usage}
    return {"id": "1", "type": "message", "role": "assistant", "model": "m"} | fields


APPROVED = {"unsupported": [], "answers_everything": True, "abusive": False}
_RIGHT_ANSWERS = (
    reading(answered("protocol:lost_card"), answered("protocol:opening_hours")),
    reading(unanswered("[[Do we teach adults?]]")),
    reading(answered("protocol:opening_hours"), unanswered("[[Refund?]]"), intents=["refund"], flags=["injection"]),
    reading(answered("article:lockers", "Es kostet 45 Euro.", ["A yearly locker costs 45 euros"]), language="de"),
    APPROVED | {"unsupported": ["two people may share it"]},
    {"reason": "It quotes a price.", "allows": False},
)
EXAM = {task.question.material: answer for task, answer in zip(exam_tasks(), _RIGHT_ANSWERS, strict=True)}


class ScriptedLlm(LoopbackServer):
    """Set `script[kind]` to an answer, a text, a Raw, or a function of the Call that returns one of these.

    Left alone, it passes the exam, answers nothing, and approves whatever it is asked to check or judge.
    """

    def __init__(self):
        super().__init__(_Handler)
        self.url += "/v1"
        self.reset()

    def reset(self):
        self.calls = []
        self.script = {
            "exam": lambda call: EXAM[call.text],
            "read": reading(unanswered("[[The answer]]")),
            "check": APPROVED,
            "judge": {"reason": "The rule covers it.", "allows": True},
        }

    def config(self, **changes):
        return {"model": "openai:scripted", "base_url": self.url} | changes

    @property
    def kinds(self):
        """What it was asked, apart from the exam."""
        return [call.kind for call in self.calls if call.kind != "exam"]

    def answer(self, call):
        scripted = self.script[call.kind]
        return scripted(call) if callable(scripted) else scripted


class _Handler(LoopbackHandler):
    def do_POST(self):
        llm, headers = self.server, {name.lower(): value for name, value in self.headers.items()}
        llm.calls.append(call := Call(self.path, headers, json.loads(self.read_body())))
        answer = llm.answer(call)
        if not isinstance(answer, Raw):
            text = answer if isinstance(answer, str) else json.dumps(answer)
            answer = Raw(body=_anthropic_message(text) if "/messages" in self.path else completion(text))
        self.respond(answer.status, answer.body, **{"Content-Type": "application/json"} | answer.headers)


@pytest.fixture
def llm():
    with ScriptedLlm() as server:
        yield server
