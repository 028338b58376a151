-- Insert a row, in your own transaction, to publish an event:
--   INSERT INTO pombo_outbox (tenant, type, data) VALUES ('acme', 'invoice.paid', '{"invoice": 1042}');
-- pombo's role needs only: GRANT SELECT, UPDATE, DELETE ON pombo_outbox TO pombo;
CREATE TABLE IF NOT EXISTS pombo_outbox (
    tenant       text NOT NULL,
    type         text NOT NULL,
    data         json NOT NULL, -- not jsonb, which would change the bytes
    id           text NOT NULL DEFAULT gen_random_uuid()::text,
    ordering_key text,
    tags         text[],
    deliver_at   timestamptz,
    error        text, -- why pombo has parked the row; set it to NULL to try again

    position     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    created_at   timestamptz NOT NULL DEFAULT clock_timestamp(),
    size         integer GENERATED ALWAYS AS (octet_length(data::text)) STORED
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000, vacuum_truncate = false);

CREATE INDEX IF NOT EXISTS pombo_outbox_parked ON pombo_outbox (position) WHERE error IS NOT NULL;
