"""A shop's order system on loopback, and the settings that use it. It trusts its caller, and checks no customer."""

import copy
import json
from dataclasses import dataclass
from urllib.parse import parse_qs, unquote, urlsplit

from tests.support.letters import DELIVERY, letter
from tests.support.loopback import LoopbackHandler, LoopbackServer

SERVER_ID = "mx.shop.example"
ANA, BEN = "ana@lind.example", "ben@holt.example"
DATA = {
    "users": {"ana_1": {"user_id": "ana_1", "email": ANA}, "ben_2": {"user_id": "ben_2", "email": BEN}},
    "orders": {
        "#W1000001": {"user_id": "ana_1", "status": "pending", "items": [{"name": "Tent"}, {"name": "Stove"}]},
        "#W1000002": {"user_id": "ana_1", "status": "delivered", "items": [{"name": "Lamp"}]},
        "#W2000001": {"user_id": "ben_2", "status": "pending", "items": [{"name": "Kayak"}]},
    },
}
NUMBER = {"name": "order_number", "examples": ["#W1234567"]}
NEW_ADDRESS = "12 Mill Lane, Leeds LS1 4AB"
WHERE = "What is the status of my order {}?"
MOVE = "Please change the delivery address of my order {} to " + NEW_ADDRESS + "."
DONE = "We have changed the address"
STATUS = {
    "name": "order_status",
    "description": "The status of the customer's order",
    "examples": [WHERE.format("#W1234567"), "Where is my order?", "Has my order shipped yet?"],
    "replies": {"en": "Your order {{order_number}} ({{order.items}}) is {{order.status}}."},
    "lookups": ["order"],
    "automated": True,
}
CHANGE = {
    "name": "change_address",
    "description": "Change the delivery address of an order",
    "examples": [MOVE.format("#W1234567"), "Can you send my order to another address?", "I gave the wrong address."],
    "replies": {"en": DONE + " of {{order_number}} to {{redirect.address}}."},
    "actions": [{"name": "redirect", "automated": True}],
    "automated": True,
}


def proven(text, sender=ANA, verdict="pass", **options):
    results = f"{SERVER_ID}; dmarc={verdict} header.from={sender.partition('@')[2]}"
    return letter(text, sender=sender, subject="Hello", Authentication_Results=results, **options)


@dataclass
class Seen:
    method: str
    path: str
    headers: dict
    body: object


class Orders(LoopbackServer):
    """Set `before_answer` to a function of the handler. If it returns true, it has answered in the shop's place."""

    def __init__(self):
        super().__init__(_Handler)
        self.reset()

    def reset(self, data=DATA):
        self.data, self.seen, self.before_answer = copy.deepcopy(data), [], lambda handler: False

    @property
    def changes(self):
        return [each for each in self.seen if each.method != "GET"]

    def on_change(self, behaviour):
        self.before_answer = lambda handler: handler.command != "GET" and behaviour(handler)

    def endpoints(self, order=(), redirect=()):
        return [
            {
                "name": "customer",
                "kind": "lookup",
                "url": self.url + "/users?email={{customer_email}}",
                "customer_field": "email",
                "results": {"id": "user_id"},
            },
            {
                "name": "order",
                "kind": "lookup",
                "description": "Order status",
                "url": self.url + "/orders/{{order_number}}",
                "arguments": [NUMBER],
                "customer_field": "user_id",
                "customer_is": "{{customer.id}}",
                "results": {"status": "status", "items": "items.*.name"},
            }
            | dict(order),
            {
                "name": "redirect",
                "kind": "action",
                "description": "Change the delivery address",
                "url": self.url + "/orders/{{order_number}}/address",
                "body": {"address": "{{address}}"},
                "arguments": [NUMBER, {"name": "address", "type": "address"}],
                "only_if": {"order.status": "pending"},
                "success": {"changed": True},
                "results": {"address": "address"},
            }
            | dict(redirect),
        ]

    def config(self, mailbox, **sections):
        return {
            "automation": {"enabled": True},
            "mailboxes": [mailbox | {"trusted_authserv_ids": [SERVER_ID]}],
            "policies": [{"mode": "auto_send_low_risk", "min_confidence": 0.5}],
            "endpoints": self.endpoints(),
            "protocols": [DELIVERY, STATUS, CHANGE],
        } | sections

    def answer(self, seen):
        url = urlsplit(seen.path)
        if url.path == "/users":
            email = parse_qs(url.query)["email"][0]
            return next((user for user in self.data["users"].values() if user["email"] == email), None)
        order = self.data["orders"].get(unquote(url.path.split("/")[2]))
        if order and seen.method == "POST":
            order["address"] = seen.body["address"]
            return {"changed": True, "address": order["address"]}
        return order


class _Handler(LoopbackHandler):
    def do_GET(self):
        orders, content = self.server, self.read_body()
        headers = {name.lower(): value for name, value in self.headers.items()}
        orders.seen.append(seen := Seen(self.command, self.path, headers, json.loads(content or "null")))
        if not orders.before_answer(self):
            found = orders.answer(seen)
            self.respond(200 if found else 404, found)

    do_POST = do_GET
