package protocol

import (
	"slices"
	"strings"
)

// sqlNames are what a statement uses.
type sqlNames struct {
	// functions leaves out the servers' own that are known to change nothing.
	tables, functions []string
}

var (
	beforeTable = setOf("FROM JOIN INTO USING TABLE TRUNCATE COPY")
	// These may stand between such a word and its table.
	tableModifiers = setOf("ONLY TABLE IGNORE LOW_PRIORITY LATERAL IF NOT EXISTS")
	notTables      = setOf("STDIN DUAL SELECT VALUES")
	// These end a list of tables.
	afterTables = setOf("WHERE GROUP ORDER HAVING LIMIT FOR UNION SET RETURNING WINDOW SELECT VALUES DUPLICATE CONFLICT")
	// FROM names no table inside these.
	withFromInside = setOf("EXTRACT SUBSTRING TRIM OVERLAY")
	// A name with brackets after one of these is an alias or a type.
	beforeAlias = setOf("AS :: ) WITH RECURSIVE")
	// harmless are the keywords that a bracket may follow, and functions that only read.
	harmless = setOf(`SELECT FROM WHERE AND OR NOT IN ON AS BY IS JOIN USING EXISTS ANY ALL SOME VALUES VALUE OVER FILTER GROUP HAVING
		CASE WHEN THEN ELSE UNION EXCEPT INTERSECT DISTINCT LATERAL MATERIALIZED BETWEEN LIKE ILIKE LIMIT OFFSET CONFLICT SET KEY INDEX
		RETURNING ARRAY ROW ZONE INTERVAL EXPLAIN COPY WITH MATCH AGAINST CAST CONVERT VARYING
		COUNT SUM MIN MAX AVG BOOL_AND BOOL_OR EVERY STRING_AGG GROUP_CONCAT ROW_NUMBER RANK DENSE_RANK LAG LEAD
		COALESCE NULLIF IFNULL ISNULL IF GREATEST LEAST ABS CEIL CEILING FLOOR ROUND TRUNC MOD POWER EXP RANDOM RAND
		LOWER UPPER LENGTH CHAR_LENGTH OCTET_LENGTH TRIM BTRIM LTRIM RTRIM SUBSTR SUBSTRING OVERLAY POSITION STRPOS LEFT RIGHT LPAD RPAD
		CONCAT CONCAT_WS REPLACE FORMAT SPLIT_PART STRING_TO_ARRAY MD5 SHA1 SHA2 SHA256 CRC32 HASHTEXT HASHTEXTEXTENDED ENCODE DECODE HEX UNHEX
		NOW CLOCK_TIMESTAMP STATEMENT_TIMESTAMP TRANSACTION_TIMESTAMP SYSDATE CURDATE UTC_TIMESTAMP UNIX_TIMESTAMP FROM_UNIXTIME
		EXTRACT AGE DATE TIME TIMESTAMP TIMESTAMPDIFF TIMESTAMPADD TIMEDIFF TIMEZONE CONVERT_TZ MAKE_INTERVAL
		UNNEST CARDINALITY GENERATE_SERIES GENERATE_SUBSCRIPTS ROW_TO_JSON GEN_RANDOM_UUID UUID
		VERSION DATABASE SCHEMA USER CONNECTION_ID LAST_INSERT_ID ROW_COUNT FOUND_ROWS CURRVAL LASTVAL SET_CONFIG FORMAT_TYPE
		COL_DESCRIPTION OBJ_DESCRIPTION SLEEP PG_SLEEP PG_TYPEOF PG_BACKEND_PID GET_LOCK RELEASE_LOCK`)
	harmlessFamilies = []string{
		"JSON_", "JSONB_", "ARRAY_", "TO_", "DATE_", "CURRENT_", "REGEXP_", "QUOTE_", "TXID_",
		"PG_GET_", "PG_IS_", "PG_TABLE_IS_", "PG_CURRENT_", "PG_ADVISORY_", "PG_TRY_ADVISORY_",
	}
)

func isHarmless(function string) bool {
	return harmless[function] || slices.ContainsFunc(harmlessFamilies, func(start string) bool { return strings.HasPrefix(function, start) })
}

// brackets is the state of one level of them.
type brackets struct {
	// after is the word that opened it.
	after string
	// inTables is set where a comma comes before another table.
	inTables bool
}

func (ts tokens) names() sqlNames {
	var names sqlNames
	// defined are the names that WITH gives.
	var defined []string
	levels := []brackets{{}}
	wantsTable := false
	for i := 0; i < len(ts); i++ {
		key, before, level := ts[i].key, ts.at(i-1).key, &levels[len(levels)-1]
		isTable := wantsTable
		wantsTable = false
		switch {
		case key == "(":
			levels = append(levels, brackets{after: before})
		case key == ")" && len(levels) > 1:
			levels = levels[:len(levels)-1]
		case key == ",":
			wantsTable = level.inTables
		case isTable && tableModifiers[key]:
			wantsTable = true
		case key == "FROM" && (before == "DISTINCT" || withFromInside[level.after] || ts[0].key == "FETCH"):
		case beforeTable[key], ts.isUpdate(i):
			wantsTable = true
			level.inTables = key != "INTO" && key != "COPY"
		case afterTables[key]:
			level.inTables = false
		case ts[i].isName():
			name, end := ts.name(i)
			i = end - 1
			isCall := ts.at(end).key == "(" && (!isTable || level.inTables && before != "TABLE" && before != "EXISTS")
			switch {
			case ts.defines(end) && !isTable:
				defined = appendNew(defined, name)
			case isCall && !beforeAlias[before] && !isHarmless(ts[i].key):
				names.functions = appendNew(names.functions, name)
			case isTable && !isCall && !notTables[key] && !slices.Contains(defined, name):
				names.tables = appendNew(names.tables, name)
			}
		}
	}
	// In a write, a name that WITH gives may also be that of the table it reads.
	if len(names.tables) == 0 && len(names.functions) == 0 {
		names.tables = defined
	}
	return names
}

// defines reports whether what follows a name makes it one that WITH gives.
func (ts tokens) defines(i int) bool {
	if ts.at(i).key == "(" {
		for i++; ts.at(i).isName() && ts.at(i+1).key == ","; {
			i += 2
		}
		i += 2
	}
	next := ts.at(i + 1).key
	return ts.at(i).key == "AS" && (next == "(" || next == "MATERIALIZED" || next == "NOT")
}

// name returns the one at a position, with its schema and without quotes, and the position after it.
func (ts tokens) name(i int) (name string, end int) {
	unquoted := func(i int) string { return strings.Trim(ts.at(i).text, "\"`") }
	name = unquoted(i)
	const mostParts = 4
	for parts := 1; parts < mostParts && ts.at(i+1).key == "." && ts.at(i+2).isName(); parts++ {
		i += 2
		name += "." + unquoted(i)
	}
	return name, i + 1
}
