"""Lookups and actions as settings, with their secrets."""

import hashlib
from collections.abc import Mapping

from django.conf import settings

from replygate.adapters.endpoints import send
from replygate.apps.accounts.actors import Actor, RefusedError
from replygate.apps.accounts.models import Organization
from replygate.apps.accounts.permissions import Permission
from replygate.apps.knowledge.models import Edition
from replygate.apps.knowledge.sections import PROTOCOLS, endpoint_specs
from replygate.apps.rules.models import Setting
from replygate.apps.rules.secrets import place_secret, secret_of
from replygate.apps.rules.sections import StoredSection, stored_form
from replygate.core.calling.answers import Answer, read_answer, require_conditions
from replygate.core.calling.chains import check_endpoints
from replygate.core.calling.endpoint import SECRET, EndpointSpec
from replygate.core.calling.requests import CallError, build_request


class Endpoint:
    def __init__(self, row: Setting) -> None:
        self.row, self.spec = row, EndpointSpec.model_validate(row.spec)

    @property
    def digest(self) -> str:
        """Ties an approval to the request that was proposed."""
        return hashlib.sha256(self.spec.model_dump_json(exclude={"description", "wording"}).encode()).hexdigest()

    def secret(self) -> str:
        try:
            secret = secret_of(self.row, SECRET)
        except RefusedError as error:
            raise CallError(str(error)) from None
        if self.spec.secret_env and not secret:
            raise CallError(
                f"The environment variable {self.spec.secret_env}, which should hold the secret, is not set."
            )
        return secret

    def ask(self, values: Mapping[str, str]) -> Answer:
        require_conditions(self.spec, values)
        request = build_request(self.spec, {**values, SECRET: self.secret()})
        allow_private = self.row.trusted or settings.ALLOW_PRIVATE_HOSTS
        return send(request, timeout=self.spec.timeout_seconds, allow_private=allow_private)

    def call(self, values: Mapping[str, str]) -> dict[str, str]:
        """Its results. Raises CallError."""
        return read_answer(self.spec, self.ask(values), values)


class EndpointSection(StoredSection[EndpointSpec]):
    name = "endpoints"
    spec = EndpointSpec
    permission = Permission.GOVERNANCE  # it decides which hosts are told about customers

    def _store(self, actor: Actor, spec: EndpointSpec) -> None:
        if self.find(actor.organization, spec.name) != spec:
            Edition.renew(actor.organization.pk)
        proposed_endpoint(actor, spec).row.save()

    def used_by(self, organization: Organization, key: str) -> list[str]:
        protocols = [f"the protocol {each.name}" for each in PROTOCOLS.load(organization) if key in each.calls]
        return protocols + [f"the {each.kind} {each.name}" for each in self.load(organization) if key in each.needs]

    def check(self, organization: Organization) -> None:
        try:
            check_endpoints(endpoint_specs(organization))
        except ValueError as error:
            raise RefusedError(str(error)) from None
        PROTOCOLS.check(organization)


ENDPOINTS = EndpointSection()


def endpoints_of(organization: Organization) -> dict[str, Endpoint]:
    return {row.key: Endpoint(row) for row in ENDPOINTS.rows(organization)}


def proposed_endpoint(actor: Actor, spec: EndpointSpec) -> Endpoint:
    """As it would be, unsaved, so that it can be tested first."""
    actor.require(ENDPOINTS.permission)
    row = ENDPOINTS.rows(actor.organization).filter(key=spec.name).first()
    before = Endpoint(row).spec if row else None
    row = row or Setting(organization=actor.organization, section=ENDPOINTS.name, key=spec.name)
    same_host = before is not None and before.origin == spec.origin
    place_secret(actor, row, SECRET, spec.secret, spec.secret_env, same_host=same_host)
    same_target = before is not None and (before.verb, before.url) == (spec.verb, spec.url)
    row.trusted = actor.runs_the_server or (row.trusted and same_target)
    row.spec = stored_form(spec)
    return Endpoint(row)
