-- Deploy hooks for GitHub, and pushes that wait for their CI.

ALTER TABLE webhooks
    ADD COLUMN forge        text NOT NULL DEFAULT 'gitea' CHECK (forge IN ('gitea', 'github')),
    ADD COLUMN wait_for_ci  boolean NOT NULL DEFAULT false,
    ADD COLUMN ci_checks    text[] NOT NULL DEFAULT '{}',
    ADD COLUMN ci_timeout_s integer NOT NULL DEFAULT 3600,
    ADD COLUMN forge_url    text,
    ADD COLUMN token        text;

-- A forced push can bring a commit back, so a commit no longer names one push.
ALTER TABLE pushes
    DROP CONSTRAINT pushes_pkey,
    ALTER COLUMN execution_id DROP NOT NULL,
    ADD COLUMN id           uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    ADD COLUMN repository   text,
    ADD COLUMN before       text,
    ADD COLUMN pushed_at    timestamptz,
    ADD COLUMN delivery_id  text,
    ADD COLUMN status       text NOT NULL DEFAULT 'submitted' CHECK (status IN ('waiting_for_ci',
                                'waiting_for_earlier', 'submitted', 'failed', 'superseded', 'cancelled')),
    ADD COLUMN reason       text,
    ADD COLUMN ci_deadline  timestamptz,
    ADD COLUMN ci_passed_at timestamptz,
    ADD COLUMN updated_at   timestamptz NOT NULL DEFAULT now();

UPDATE pushes SET repository = lower(regexp_replace(webhooks.repository, '\.git$', '')), updated_at = pushes.created_at
FROM webhooks WHERE webhooks.id = webhook_id;

ALTER TABLE pushes ALTER COLUMN repository SET NOT NULL;
CREATE INDEX ON pushes (webhook_id, created_at);
