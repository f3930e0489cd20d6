PRAGMA journal_mode = WAL;
-- A 2xx tells Sursa to forget the event, so a commit has to survive a power cut.
PRAGMA synchronous = FULL;

-- The primary key is what makes a duplicate harmless, even two at once.
CREATE TABLE IF NOT EXISTS inbox (
  id       TEXT PRIMARY KEY,
  body     TEXT NOT NULL,
  failures INTEGER NOT NULL DEFAULT 0,
  due_at   INTEGER DEFAULT 0 -- when the worker may next try it, in Unix milliseconds; NULL once handled
);
CREATE INDEX IF NOT EXISTS inbox_waiting ON inbox (due_at) WHERE due_at IS NOT NULL;

-- The newest known state of each card.
CREATE TABLE IF NOT EXISTS cards (
  id         TEXT PRIMARY KEY,
  created_at INTEGER NOT NULL,
  sequence   INTEGER, -- NULL if the event came from the feed
  card       TEXT     -- JSON; NULL if Sursa no longer has the card
);

-- Stands for your own work, which must happen once for each event.
CREATE TABLE IF NOT EXISTS history (
  event_id TEXT NOT NULL,
  card_id  TEXT NOT NULL,
  type     TEXT NOT NULL
);
