-- OpenAI-compatible servers, one for chat and one for embeddings, and companions that answer through Claude Code.

ALTER TABLE model_settings
    ADD openai_url           text,
    ADD openai_api_key       text,
    -- The address that the key was entered for. The key is sent to no other.
    ADD openai_key_url       text,
    ADD openai_model         text,
    ADD openai_embed_url     text,
    ADD openai_embed_api_key text,
    ADD openai_embed_key_url text,
    ADD openai_embed_model   text,
    ADD summariser           text CHECK (summariser IN ('ollama', 'openai')),
    DROP CONSTRAINT model_settings_embedder_check,
    ADD CHECK (embedder IN ('builtin', 'ollama', 'openai'));

ALTER TABLE agents
    DROP CONSTRAINT agents_provider_check,
    ADD CHECK (provider IN ('ollama', 'openai', 'claude', 'claude_code'));
