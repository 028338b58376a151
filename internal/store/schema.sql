-- Format 2. Times are microseconds since 1970, and 0 means none.
-- The types in package webhook explain the columns that have their names.

-- Facts about the whole store: format, id, partitions and so on.
CREATE TABLE pombo_meta (name TEXT PRIMARY KEY, value TEXT NOT NULL);

-- A transaction locks a tenant's row before it changes anything of that tenant.
CREATE TABLE pombo_tenants (
	id BIGINT PRIMARY KEY,
	name TEXT NOT NULL,
	created BIGINT NOT NULL UNIQUE,
	erased BIGINT NOT NULL,
	version BIGINT NOT NULL,
	last_subscription BIGINT NOT NULL,
	last_position BIGINT NOT NULL,
	expired_due BIGINT NOT NULL,
	expired_position BIGINT NOT NULL,
	accepted BIGINT NOT NULL,
	backlog BIGINT NOT NULL,
	stored BIGINT NOT NULL,
	day BIGINT NOT NULL, -- this and the next four are its latest usage, which moves to pombo_usage on another day
	events BIGINT NOT NULL,
	attempts BIGINT NOT NULL,
	succeeded BIGINT NOT NULL,
	failed BIGINT NOT NULL,
	UNIQUE (name, erased)
) /* WITHOUT ROWID */;
CREATE INDEX pombo_tenants_listed ON pombo_tenants (created, name) WHERE erased = 0; -- a search by name reads only this
CREATE INDEX pombo_tenants_erasing ON pombo_tenants (erased) WHERE erased > 0;

-- title is the profile's name in lower case, for searches.
CREATE TABLE pombo_tenant_profiles (tenant BIGINT PRIMARY KEY, title TEXT NOT NULL, document TEXT NOT NULL);

-- Usage is kept by the tenant's name, so that it outlasts an erasure.
CREATE TABLE pombo_usage (
	day BIGINT NOT NULL,
	tenant TEXT NOT NULL,
	events BIGINT NOT NULL,
	attempts BIGINT NOT NULL,
	succeeded BIGINT NOT NULL,
	failed BIGINT NOT NULL,
	PRIMARY KEY (day, tenant)
) /* WITHOUT ROWID */;
CREATE INDEX pombo_usage_by_tenant ON pombo_usage (tenant, day);

-- These rows change with every delivery, so the large settings have their own table.
CREATE TABLE pombo_subscriptions (
	tenant BIGINT NOT NULL,
	number BIGINT NOT NULL,
	id TEXT NOT NULL,
	version BIGINT NOT NULL,
	status TEXT NOT NULL,
	pending BIGINT NOT NULL,
	gate BIGINT NOT NULL,
	state TEXT NOT NULL,
	unhealthy_since BIGINT NOT NULL,
	breaker_open BIGINT NOT NULL,
	review_at BIGINT NOT NULL, -- when background work next has something to do for it
	PRIMARY KEY (tenant, number)
) /* WITHOUT ROWID */;
CREATE INDEX pombo_subscriptions_unhealthy ON pombo_subscriptions (unhealthy_since) WHERE unhealthy_since > 0;
CREATE INDEX pombo_subscriptions_by_id ON pombo_subscriptions (id);
CREATE INDEX pombo_subscriptions_review ON pombo_subscriptions (review_at) WHERE review_at > 0;

CREATE TABLE pombo_subscription_settings (
	tenant BIGINT NOT NULL,
	number BIGINT NOT NULL,
	encryption_key TEXT NOT NULL, -- the fingerprint of the key that sealed its secrets
	profiles TEXT NOT NULL, -- its signing profiles, between spaces, if any of them is not built in
	document TEXT NOT NULL,
	PRIMARY KEY (tenant, number)
);
CREATE INDEX pombo_subscription_settings_profiles ON pombo_subscription_settings (profiles) WHERE profiles <> '';

-- The URL and the shape of the body that a subscription had before a version, for showing old attempts.
CREATE TABLE pombo_past_settings (
	tenant BIGINT NOT NULL,
	number BIGINT NOT NULL,
	version BIGINT NOT NULL,
	ended BIGINT NOT NULL,
	document TEXT NOT NULL,
	PRIMARY KEY (tenant, number, version)
);

CREATE TABLE pombo_signing_profiles (name TEXT PRIMARY KEY, document TEXT NOT NULL);

-- Events and deliveries are keyed by position first, so that new rows of all
-- tenants share pages, and retention removes them from the other end.
CREATE TABLE pombo_event_log (
	position BIGINT NOT NULL,
	tenant BIGINT NOT NULL,
	caller_id TEXT NOT NULL,
	nonce BIGINT NOT NULL,
	type TEXT NOT NULL,
	happened TEXT NOT NULL,
	ordering_key BYTEA,
	tags BYTEA,
	deliver_at BIGINT NOT NULL,
	deliveries BIGINT NOT NULL,
	trace TEXT NOT NULL,
	size BIGINT NOT NULL,
	data BYTEA,
	PRIMARY KEY (position, tenant)
);
-- The data is compressed already, so PostgreSQL need not try.
ALTER TABLE pombo_event_log ALTER COLUMN data SET STORAGE EXTERNAL, SET (toast_tuple_target = 8160);
CREATE INDEX pombo_event_log_by_tenant ON pombo_event_log (tenant, position);
CREATE INDEX pombo_event_log_by_type ON pombo_event_log (tenant, type, position);
CREATE UNIQUE INDEX pombo_event_log_by_id ON pombo_event_log (caller_id, tenant) WHERE caller_id <> '';
CREATE INDEX pombo_event_log_scheduled ON pombo_event_log (tenant, deliver_at, position) WHERE deliver_at > position;

-- Finds events by a tag or by their ordering key. A term is a hash of either.
CREATE TABLE pombo_terms (
	term BIGINT NOT NULL,
	position BIGINT NOT NULL,
	tenant BIGINT NOT NULL,
	PRIMARY KEY (term, position, tenant)
) /* WITHOUT ROWID */;

CREATE TABLE pombo_delivery_log (
	position BIGINT NOT NULL,
	tenant BIGINT NOT NULL,
	subscription BIGINT NOT NULL,
	first_due BIGINT NOT NULL,
	key_hash BIGINT NOT NULL,
	size BIGINT NOT NULL,
	status TEXT NOT NULL,
	stage TEXT NOT NULL,
	due BIGINT NOT NULL,
	reason TEXT NOT NULL,
	finished BIGINT NOT NULL,
	round BIGINT NOT NULL,
	attempt_count BIGINT NOT NULL,
	revision BIGINT NOT NULL,
	catch_up BIGINT NOT NULL,
	replay TEXT NOT NULL,
	error BYTEA,
	attempts BYTEA,
	PRIMARY KEY (position, tenant, subscription)
) /* WITHOUT ROWID */;
-- A read of waiting deliveries steps over the index entries of finished ones until a vacuum
-- removes them. By default, PostgreSQL would wait until they were a fifth of the table.
ALTER TABLE pombo_delivery_log SET (autovacuum_vacuum_scale_factor = 0.01, vacuum_index_cleanup = on);
CREATE INDEX pombo_delivery_log_by_status ON pombo_delivery_log (status, tenant, subscription, position);
CREATE INDEX pombo_delivery_log_waiting ON pombo_delivery_log (tenant, subscription, stage, due, position) WHERE stage <> '';
CREATE INDEX pombo_delivery_log_by_key ON pombo_delivery_log (tenant, subscription, key_hash, first_due, position) WHERE stage IN ('retrying', 'blocked') OR (stage = 'untried' AND key_hash <> 0);
CREATE INDEX pombo_delivery_log_undelivered ON pombo_delivery_log (status, position, tenant, subscription) WHERE reason <> '';
CREATE INDEX pombo_delivery_log_owed ON pombo_delivery_log (tenant, subscription, position) WHERE catch_up = 1;

CREATE TABLE pombo_replays (
	tenant BIGINT NOT NULL,
	id TEXT NOT NULL,
	subscription BIGINT NOT NULL,
	status TEXT NOT NULL,
	due BIGINT NOT NULL,
	progress TEXT NOT NULL,
	succeeded BIGINT NOT NULL,
	failed BIGINT NOT NULL,
	PRIMARY KEY (tenant, id)
);
CREATE INDEX pombo_replays_by_id ON pombo_replays (id);
CREATE INDEX pombo_replays_due ON pombo_replays (due);

-- Notices that have yet to be published.
CREATE TABLE pombo_notices (id TEXT PRIMARY KEY, at BIGINT NOT NULL, type TEXT NOT NULL, data TEXT NOT NULL);

-- API keys and tenant tokens, by the digests of their secrets.
CREATE TABLE pombo_keys (digest TEXT PRIMARY KEY, id TEXT NOT NULL, name BYTEA NOT NULL, role TEXT NOT NULL, created BIGINT NOT NULL);
CREATE TABLE pombo_tokens (digest TEXT PRIMARY KEY, id TEXT NOT NULL, tenant TEXT NOT NULL, created BIGINT NOT NULL, expires BIGINT NOT NULL, options TEXT NOT NULL DEFAULT '{}');
CREATE INDEX pombo_tokens_by_tenant ON pombo_tokens (tenant);
CREATE INDEX pombo_tokens_expiring ON pombo_tokens (expires);

CREATE TABLE pombo_event_types (name TEXT PRIMARY KEY, document TEXT NOT NULL);

CREATE TABLE pombo_audit (id TEXT PRIMARY KEY, tenant TEXT NOT NULL, by_token BIGINT NOT NULL, erased BIGINT NOT NULL, document TEXT NOT NULL, changes TEXT NOT NULL);
CREATE INDEX pombo_audit_by_tenant ON pombo_audit (tenant, id);

-- The remaining tables describe running nodes, and are no part of an export.

CREATE TABLE pombo_nodes (id TEXT PRIMARY KEY, delivers BIGINT NOT NULL, alone BIGINT NOT NULL, expires BIGINT NOT NULL);

-- A partition with no owner has expires = 0.
CREATE TABLE pombo_leases (partition BIGINT PRIMARY KEY, epoch BIGINT NOT NULL, expires BIGINT NOT NULL);

-- Attempts in flight, as their owner last listed them.
CREATE TABLE pombo_flights (
	tenant BIGINT NOT NULL,
	subscription BIGINT NOT NULL,
	position BIGINT NOT NULL,
	key_hash BIGINT NOT NULL,
	probe BIGINT NOT NULL,
	partition BIGINT NOT NULL,
	epoch BIGINT NOT NULL,
	deadline BIGINT NOT NULL,
	PRIMARY KEY (tenant, subscription, position)
) /* WITHOUT ROWID */;

-- Signed-in browsers, and sign-in links that have not been opened.
CREATE TABLE pombo_sessions (digest TEXT PRIMARY KEY, holder TEXT NOT NULL, credential TEXT NOT NULL, expires BIGINT NOT NULL);
CREATE INDEX pombo_sessions_by_holder ON pombo_sessions (holder, expires);
CREATE INDEX pombo_sessions_expiring ON pombo_sessions (expires);

-- What the portal's charts show: each subscription's attempts in each hour.
CREATE TABLE pombo_activity (
	hour BIGINT NOT NULL,
	tenant BIGINT NOT NULL,
	subscription BIGINT NOT NULL,
	succeeded BIGINT NOT NULL,
	failed BIGINT NOT NULL,
	total_ms BIGINT NOT NULL,
	slowest_ms BIGINT NOT NULL,
	PRIMARY KEY (hour, tenant, subscription)
) /* WITHOUT ROWID */;

-- What the console's charts show: all nodes' counts, in slots of step seconds.
CREATE TABLE pombo_traffic (
	step BIGINT NOT NULL,
	start BIGINT NOT NULL,
	field BIGINT NOT NULL,
	count BIGINT NOT NULL,
	PRIMARY KEY (step, start, field)
) /* WITHOUT ROWID */;

-- Mail to tenants. Addresses are digests here, and only a tenant's profile spells them out.

-- What each address was last told, and when it may be owed a mail. An export has this table and the next.
CREATE TABLE pombo_mail (
	tenant BIGINT NOT NULL,
	kind TEXT NOT NULL,
	recipient TEXT NOT NULL,
	due BIGINT NOT NULL,
	again BIGINT NOT NULL, -- 1 if there has been news since a node claimed the row
	deferrals BIGINT NOT NULL,
	told TEXT NOT NULL,
	PRIMARY KEY (tenant, kind, recipient)
);
CREATE INDEX pombo_mail_due ON pombo_mail (due) WHERE due > 0;

-- The unhealthy subscriptions for which mail has been queued.
CREATE TABLE pombo_mail_watched (tenant BIGINT NOT NULL, number BIGINT NOT NULL, unhealthy_since BIGINT NOT NULL, PRIMARY KEY (tenant, number)) /* WITHOUT ROWID */;

-- The last day's mails, for the caps.
CREATE TABLE pombo_mail_sent (tenant BIGINT NOT NULL, kind TEXT NOT NULL, mailbox TEXT NOT NULL, at BIGINT NOT NULL);
CREATE INDEX pombo_mail_sent_by_tenant ON pombo_mail_sent (tenant, kind, at);
CREATE INDEX pombo_mail_sent_by_mailbox ON pombo_mail_sent (mailbox, kind, at);
