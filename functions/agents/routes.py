from functions.agents import operations
from functions.agents.oauth import consent
from shared.rest import Route

ROUTES = [
    Route("GET", "/api/me", operations.whoami),
    Route("GET", "/api/agents", operations.list_agents),
    Route("POST", "/api/agents", operations.create_agent, 201),
    Route("GET", "/api/agents/{id}", operations.get_agent),
    Route("PATCH", "/api/agents/{id}", operations.update_agent),
    Route("DELETE", "/api/agents/{id}", operations.delete_agent),
    Route("GET", "/api/agents/{id}/activity", operations.get_agent_activity),
    Route("GET", "/api/agents/{id}/tokens", operations.list_tokens),
    Route("POST", "/api/agents/{id}/tokens", operations.create_token, 201),
    Route("POST", "/api/agents/{id}/authorizations", consent.authorize_client, 201),
    Route("DELETE", "/api/agents/{id}/tokens/{token_id}", operations.revoke_token),
]
