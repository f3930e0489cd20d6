-- For sursa-sim's hook "mend": undoes break.sql.
.timeout 5000
DROP TRIGGER IF EXISTS no_insert;
DROP TRIGGER IF EXISTS no_update;
