-- Names are bytes, so that both databases take any text and compare it alike.

-- One row. Every writer updates it first, so they take turns.
CREATE TABLE pombo_archive (
  id     TEXT   NOT NULL,
  events BIGINT NOT NULL
);

CREATE TABLE pombo_events (
  tenant      BYTEA  NOT NULL,
  position    BIGINT NOT NULL,
  type        BYTEA  NOT NULL,
  caller_id   BYTEA,           -- null if the id is generated, and so holds the position
  turn        BIGINT,          -- null unless it was scheduled
  version     BIGINT NOT NULL, -- of two copies, the higher is the true one
  idle_since  BIGINT NOT NULL, -- when it finished or its turn came, whichever was later
  description BYTEA  NOT NULL,
  data        BYTEA            -- null once erased
);
CREATE UNIQUE INDEX pombo_events_by_position ON pombo_events (tenant, position);
CREATE INDEX pombo_events_by_type ON pombo_events (tenant, type, position);
CREATE INDEX pombo_events_by_id ON pombo_events (tenant, caller_id, position) WHERE caller_id IS NOT NULL;
CREATE INDEX pombo_events_by_turn ON pombo_events (tenant, turn, position) WHERE turn IS NOT NULL;
CREATE INDEX pombo_events_by_age ON pombo_events (idle_since);

-- Only for lists: an event's description holds its deliveries and attempts.
CREATE TABLE pombo_deliveries (
  tenant       BYTEA  NOT NULL,
  status       BIGINT NOT NULL,
  position     BIGINT NOT NULL,
  lane         BIGINT NOT NULL,
  subscription BYTEA  NOT NULL,
  PRIMARY KEY (tenant, status, position, lane)
) /* without rowid */;
CREATE INDEX pombo_deliveries_by_subscription ON pombo_deliveries (tenant, subscription, status, position, lane);

-- Keeps a move that set out before a tenant was erased from bringing events back.
CREATE TABLE pombo_erasures (
  tenant_hash BYTEA  PRIMARY KEY,
  up_to       BIGINT NOT NULL
);
