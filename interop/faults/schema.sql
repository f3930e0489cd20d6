-- The work. An event has no unique key here, so that work which is done twice shows twice.
CREATE TABLE effects (event_id text NOT NULL, card_id text NOT NULL, created_at timestamptz NOT NULL, sequence bigint, number bigserial);

-- The state of the receivers that keep no cards.
CREATE VIEW newest_effects AS
  SELECT DISTINCT ON (card_id) card_id, event_id FROM effects ORDER BY card_id, created_at DESC, sequence DESC;

CREATE TABLE cards (id text PRIMARY KEY, created_at timestamptz NOT NULL, sequence bigint NOT NULL, card text NOT NULL);

CREATE TABLE seen (id text PRIMARY KEY);

CREATE TABLE inbox (
  id     text NOT NULL UNIQUE,
  body   text NOT NULL,
  status text NOT NULL DEFAULT 'new', -- then 'processing' in some receivers, and 'done'
  due_at timestamptz NOT NULL DEFAULT now(),
  number bigserial PRIMARY KEY -- all that some receivers put in a job
);
CREATE INDEX ON inbox (due_at) WHERE status = 'new';
