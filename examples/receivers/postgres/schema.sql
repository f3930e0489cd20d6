-- The primary key is what makes a duplicate harmless, even two at once.
CREATE TABLE IF NOT EXISTS inbox (
  id       text PRIMARY KEY,
  body     text NOT NULL, -- not jsonb, which refuses \u0000
  failures integer NOT NULL DEFAULT 0,
  due_at   timestamptz DEFAULT now() -- when a worker may next try it; NULL once handled
);
CREATE INDEX IF NOT EXISTS inbox_waiting ON inbox (due_at) WHERE due_at IS NOT NULL;

-- The newest known state of each card.
CREATE TABLE IF NOT EXISTS cards (
  id         text PRIMARY KEY,
  created_at timestamptz NOT NULL,
  sequence   bigint, -- NULL if the event came from the feed
  card       json    -- NULL if Sursa no longer has the card
);
