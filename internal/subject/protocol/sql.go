package protocol

import (
	"slices"
	"strings"
)

// readSQL says what a text of one statement or several does.
func readSQL(text string, d dialect) query {
	var q query
	var shapes []string
	for _, statement := range splitSQL(text, d) {
		names := statement.names()
		for _, name := range slices.Concat(names.tables, names.functions) {
			q.Touches = appendNew(q.Touches, name)
		}
		q.Locks = q.Locks || statement.locks()
		q.effects = append(q.effects, statement.effect(names)...)
		if statement[0].key == "USE" {
			q.uses, _ = statement.name(1)
		}
		shapes = append(shapes, statement.shape())
	}
	// A batch has one statement for each row.
	q.Shape = strings.Join(slices.Compact(shapes), "; ")
	q.Words = wordsOfSQL(q.Shape)
	return q
}

// appendNew keeps a list short, so that looking through it stays quick.
func appendNew(list []string, item string) []string {
	const most = 200
	if len(list) >= most || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	settingVerbs = setOf("SET RESET SAVEPOINT RELEASE USE DEALLOCATE DISCARD PREPARE LISTEN UNLISTEN CLOSE UNLOCK")
	readingVerbs = setOf("SELECT WITH VALUES TABLE SHOW EXPLAIN DESCRIBE DESC DECLARE FETCH MOVE LOCK (")
)

func (ts tokens) has(key string) bool {
	return slices.ContainsFunc(ts, func(t token) bool { return t.key == key })
}

func (ts tokens) effect(names sqlNames) []effect {
	verb := ts[0].key
	end := rollsBack
	switch {
	case verb == "BEGIN" && !ts.has("ATOMIC"), verb == "START" && ts.at(1).key == "TRANSACTION":
		return []effect{begins}
	case verb == "ROLLBACK" && ts.has("TO"), settingVerbs[verb]:
		return []effect{sets}
	case verb == "COMMIT", verb == "END":
		end = commits
		fallthrough
	case verb == "ROLLBACK", verb == "ABORT":
		if ts.has("CHAIN") && !ts.has("NO") {
			return []effect{end, begins}
		}
		return []effect{end}
	case (readingVerbs[verb] || verb == "COPY" && ts.has("STDOUT")) && len(names.functions) == 0 && !ts.changesRows():
		return []effect{reads}
	}
	return []effect{writes}
}

// changesRows finds a write inside a statement that begins as a read.
func (ts tokens) changesRows() bool {
	for i, t := range ts {
		if t.key == "INTO" || t.key == "DELETE" && ts.at(i+1).key == "FROM" || ts.isUpdate(i) {
			return true
		}
	}
	return false
}

// isUpdate tells the verb from the word in FOR UPDATE and the like.
func (ts tokens) isUpdate(i int) bool {
	before := ts.at(i - 1).key
	return ts[i].key == "UPDATE" && (before == "" || before == "(" || before == ")")
}

func (ts tokens) locks() bool {
	for i, t := range ts {
		next := ts.at(i + 1).key
		switch {
		case t.key == "FOR" && (next == "UPDATE" || next == "SHARE" || next == "NO" || next == "KEY"):
		case t.key == "LOCK" && (i == 0 || next == "IN"):
		case next == "(" && (t.key == "GET_LOCK" || strings.Contains(t.key, "ADVISORY") && !strings.Contains(t.key, "UNLOCK")):
		default:
			continue
		}
		return true
	}
	return false
}
