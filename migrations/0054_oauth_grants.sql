-- What an OAuth client holds once the owner has consented. Each grant is one of an agent's tokens, and is revoked or
-- expires as that token. Secrets are kept as their SHA-256.

CREATE TABLE oauth_grants (
    token_id              uuid PRIMARY KEY REFERENCES agent_tokens ON DELETE CASCADE,
    client_hash           bytea NOT NULL,
    redirect_uri          text NOT NULL,
    code_challenge        text NOT NULL,
    code_hash             bytea NOT NULL,
    access_hash           bytea,
    access_expires_at     timestamptz,
    refresh_hash          bytea,
    previous_refresh_hash bytea,
    refreshed_at          timestamptz
);
