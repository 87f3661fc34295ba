"""The page on which the owner lets an OAuth client act as an agent."""

from urllib.parse import urlsplit

from functions.agents import operations as agents
from functions.agents.oauth import consent, discovery
from functions.web.view import Done, Screen, View, Visit
from shared.operation import parse_input


def _read_request(visit: Visit) -> consent.AuthorizationRequest:
    """Read the client's parameters. OAuth has a server ignore those that it does not know."""
    query, known = visit.request.args, consent.AuthorizationRequest.model_fields
    return parse_input(consent.AuthorizationRequest, {name: query[name] for name in known if query.get(name)})


def _ask_for_consent(visit: Visit) -> Screen:
    request = _read_request(visit)
    return Screen(
        "agents/consent.html",
        client=consent.requesting_client(request),
        host=urlsplit(request.redirect_uri).hostname,
        is_local=request.redirect_uri.startswith("http:"),
        refusal_url=consent.reply_url(request, error="access_denied"),
        agents=[agent for agent in visit.list_all(agents.list_agents) if not agent.provider],
    )


def _give_consent(visit: Visit) -> Done:
    request, agent = _read_request(visit), visit.request.form.get("agent", "")
    return Done(to=visit.call(consent.authorize_client, id=agent, **request.model_dump()).redirect_to)


VIEWS = [
    View("GET", discovery.CONSENT_PATH, _ask_for_consent),
    View("POST", discovery.CONSENT_PATH, _give_consent),
]
