import pytest
from pydantic import ValidationError

from replygate.core.policy.settings import GovernanceSpec, PolicySpec

HOURS = {"timezone": "America/New_York", "days": ["mon", "tue", "wed"], "from": "09:00", "to": "17:30"}


@pytest.mark.parametrize(
    ("field", "typed", "clean"),
    [
        ("mode", False, "off"),
        ("mode", " Auto-Draft", "auto_draft"),
        ("mailbox_scope", "ALL", "all"),
        ("min_confidence", "92%", 0.92),
        ("min_confidence", "0,92", 0.92),
        ("allowed_intents", "FAQ, Billing dispute", ["faq", "billing_dispute"]),
        ("blocked_categories", "HR", ["HR"]),
        ("disclosure_text", {"EN-gb": "A robot.", "de": " "}, {"en": "A robot."}),
        ("disclosure_text", " ", None),
        ("office_hours", {"timezone": "america/new york", "days": "Mon-Wed", "from": 9, "to": "5:30 PM"}, HOURS),
        ("office_hours", HOURS | {"days": ["Wednesday", "Tues", "MO"], "from": "9:00", "to": "17h30"}, HOURS),
    ],
)
def test_it_reads_settings_as_people_type_them(field, typed, clean):
    policy = PolicySpec(**{field: typed})
    assert policy == PolicySpec(**{field: clean}) == PolicySpec.model_validate_json(policy.model_dump_json())


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ({"mode": True}, "auto_send_low_risk"),
        ({"min_confidence": 92}, "write 0.92 or 92%"),
        ({"min_confidence": 0.4}, "0.5"),
        ({"office_hours": {"timezone": "Amsterdam"}}, "IANA name"),
        ({"office_hours": {"days": ["t"]}}, "not a day"),
        ({"office_hours": {"to": "25:00"}}, "not a time"),
        ({"office_hours": {"to": 17.5}}, "not a time"),
        ({"office_hours": {"from": "9", "to": "09:00"}}, "same time"),
    ],
)
def test_it_says_how_to_mend_what_it_cannot_read(typed, advice):
    with pytest.raises(ValidationError, match=advice):
        PolicySpec(**typed)


def test_it_does_not_take_no_proposal_provider_for_the_default_one():
    with pytest.raises(ValidationError, match="needs a provider"):
        GovernanceSpec(proposal_providers=[])
