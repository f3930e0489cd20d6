-- For sursa-sim's hook "break": the inbox takes no write, as on a full disk.
.timeout 5000
CREATE TRIGGER IF NOT EXISTS no_insert BEFORE INSERT ON inbox BEGIN SELECT RAISE(ABORT, 'broken by break.sql'); END;
CREATE TRIGGER IF NOT EXISTS no_update BEFORE UPDATE ON inbox BEGIN SELECT RAISE(ABORT, 'broken by break.sql'); END;
