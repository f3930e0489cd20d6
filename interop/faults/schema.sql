-- The work. It has no unique key, so that work which is done twice shows twice.
CREATE TABLE effects (event_id text NOT NULL, card_id text NOT NULL, created_at timestamptz NOT NULL, sequence bigint);

CREATE VIEW cards AS
  SELECT DISTINCT ON (card_id) card_id, event_id FROM effects ORDER BY card_id, created_at DESC, sequence DESC;

CREATE TABLE seen (id text PRIMARY KEY);

CREATE TABLE inbox (
  id     text PRIMARY KEY,
  body   text NOT NULL,
  status text NOT NULL DEFAULT 'new', -- then 'processing' in some receivers, and 'done'
  due_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON inbox (due_at) WHERE status = 'new';
